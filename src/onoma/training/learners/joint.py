"""The learner of joint models of recognition and linking."""

from dataclasses import dataclass
from typing import Literal, cast

from onoma.core.artifact import ModelArtifact
from onoma.core.errors import ConfigError, InputError
from onoma.core.nested_artifacts import nest_artifact
from onoma.linking.linker import EntityLinker
from onoma.taggers.joint.candidates import build_joint_candidates, compute_gold_mask
from onoma.taggers.joint.decoders import JOINT_DECODERS
from onoma.taggers.joint.tagger import propose_spans
from onoma.taggers.linear import LinearTagger
from onoma.text.tokenizer import tokenize
from onoma.training.data.preprocessing import split_folds
from onoma.training.learners.base import Learner, TrainingResult, TrainingTask


@dataclass(frozen=True)
class JointLearner(Learner):
    """Learns to select among (span, type, knowledge base entry) candidates.

    Attributes:
        method: The joint decoder.
        first: The recipe of the tagger that proposes spans.
    """

    uses_featurizer = False
    supports_calibration = False
    links_entities = True

    method: Literal["rerank", "semi-markov", "coreference"] = "rerank"
    first: str = "crf"

    def fit(self, task: TrainingTask) -> TrainingResult:
        """Train the decoder on out-of-fold candidates, which resemble those of unseen text."""
        if task.resources.knowledge_base is None:
            raise ConfigError("This recipe also links entities. Provide a knowledge base as `kb`.")
        tagger = task.train_recipe(self.first, task.train_docs)
        linker = EntityLinker(task.resources.knowledge_base)
        if not (isinstance(tagger, LinearTagger) and tagger.is_chain):
            raise ConfigError(
                f"The first tagger must be a linear chain, but first is {self.first!r}. "
                "Choose a recipe such as crf or default."
            )
        examples = []
        for train_docs, test_docs in split_folds(task.train_docs):
            fold_tagger = cast(LinearTagger, task.train_recipe(self.first, train_docs))
            if fold_tagger.labels != tagger.labels:
                continue
            texts = [doc.text for doc in test_docs]
            proposals = propose_spans(fold_tagger, texts, tokenize(texts))
            if len(proposals.starts):
                fold_linker = EntityLinker(linker.fit_ranking(train_docs))
                candidates = build_joint_candidates(proposals, fold_linker)
                gold_mask = compute_gold_mask(candidates, test_docs, tagger.labels, linker)
                examples.append((candidates, gold_mask))
        if not examples:
            raise InputError(
                "There is too little data to train the joint model. Label more documents."
            )
        weights = JOINT_DECODERS[self.method].fit(examples)
        artifact = ModelArtifact("joint", {"method": self.method}, {"weights": weights})
        nest_artifact(artifact, "first", tagger.to_model())
        nest_artifact(artifact, "kb", linker.fit_ranking(task.train_docs))
        return TrainingResult(artifact)
