"""The learners and semi-supervised methods that a recipe can name."""

from typing import TYPE_CHECKING, Any

from onoma.core.registry import Registry, RegistryEntry

if TYPE_CHECKING:
    from onoma.training.learners.base import Learner

# Recipes and manifests hold the keys of both registries, so they never change.
LEARNERS: Registry[type[Learner]] = Registry(
    "kind of learner",
    {
        "linear": "onoma.training.learners.linear:LinearLearner",
        "induction": "onoma.training.learners.feature_induction:FeatureInductionLearner",
        "hmm": "onoma.training.learners.hmm:HMMLearner",
        "mi-hmm": "onoma.training.learners.hmm:MutualInformationLearner",
        "tree": "onoma.training.learners.trees:DecisionTreeLearner",
        "boosted": "onoma.training.learners.trees:AdaBoostLearner",
        "neural": RegistryEntry("onoma.training.neural.learner:NeuralLearner", "neural"),
        "transformer": RegistryEntry(
            "onoma.training.neural.transformer:TransformerLearner", "neural"
        ),
        "convnet": RegistryEntry("onoma.training.neural.convnet.learner:ConvNetLearner", "neural"),
        "bytes": RegistryEntry("onoma.training.neural.byte_to_span:ByteToSpanLearner", "neural"),
        "joint": "onoma.training.learners.joint:JointLearner",
        "vote": "onoma.training.learners.vote:VoteLearner",
        "gazetteer": "onoma.training.learners.matchers:GazetteerLearner",
        "rules": "onoma.training.learners.matchers:RuleLearner",
    },
)
"""The values of `kind` in a recipe's `[learner]` section."""

SEMI_SUPERVISED_METHODS: Registry[Any] = Registry(
    "method",
    {
        "combined": "onoma.training.semi_supervised.default:CombinedFeatures",
        "phrase-clusters": "onoma.training.semi_supervised.phrase_clusters:PhraseClusterFeatures",
        "lexicon-infused": "onoma.training.semi_supervised.lexicon_infused:LexiconInfusedFeatures",
        "aso": "onoma.training.semi_supervised.aso:ASOFeatures",
        "jess": "onoma.training.semi_supervised.pseudo_label_counts:JESSFeatures",
        "condensed": "onoma.training.semi_supervised.pseudo_label_counts:CondensedFeatures",
        "language-model": RegistryEntry(
            "onoma.training.semi_supervised.bilm:BiLMFeatures", "neural"
        ),
        "wcdl": "onoma.training.semi_supervised.pseudo_label_counts:WordClassFeatures",
    },
)
"""The values of `method` in a recipe's `[unlabelled]` section."""
