"""The tagger class of each saved model kind."""

from collections.abc import Callable
from typing import Any, Self, SupportsIndex

from onoma.core.artifact import ModelArtifact
from onoma.core.errors import ConfigError
from onoma.core.registry import Registry
from onoma.taggers.base import Tagger

# The keys are stored in manifests, so they never change.
TAGGER_KINDS = Registry[Callable[[ModelArtifact], Tagger]](
    "model kind",
    {
        "bytes": "onoma.taggers.byte_to_span:ByteToSpanTagger",
        "cascade": "onoma.taggers.composite.cascade:load_cascade",
        "combined": "onoma.taggers.composite.ensemble:load_ensemble",
        "gazetteer": "onoma.taggers.gazetteer:GazetteerTagger",
        "hmm": "onoma.taggers.hmm:HMMTagger",
        "joint": "onoma.taggers.joint.tagger:JointTagger",
        "language_router": "onoma.taggers.composite.language_router:load_language_router",
        "linear": "onoma.taggers.linear:LinearTagger",
        "mutual": "onoma.taggers.mutual_information:MutualInformationTagger",
        "network": "onoma.taggers.convnet:load_convnet",
        "neural": "onoma.taggers.neural:NeuralTagger",
        "open_type": "onoma.taggers.open_type:OpenTypeTagger",
        "pii": "onoma.taggers.pii.tagger:PIITagger",
        "resolved": "onoma.taggers.composite.linked:load_linking_tagger",
        "rules": "onoma.taggers.rules:RuleTagger",
        "segments": "onoma.taggers.semi_crf:SemiCRFTagger",
        "transformer": "onoma.taggers.transformer:TransformerTagger",
        "trees": "onoma.taggers.trees:TreeTagger",
        "values": "onoma.taggers.composite.values:load_value_tagger",
    },
)
_PARAMETERS_BY_KIND = {"kb": "kb", "coreference": "coref"}
"""For each saved kind that is not a tagger, the parameter of `onoma.load` that accepts it."""


def create_tagger(artifact: ModelArtifact) -> Tagger:
    """Create the tagger that runs a saved model.

    Raises:
        ConfigError: The artifact is not a tagger, or its kind is from a later release.
        CorruptModelError: The artifact's settings, arrays or graphs are invalid.
    """
    if parameter := _PARAMETERS_BY_KIND.get(artifact.kind):
        raise ConfigError(f"{artifact.directory}: it is not a tagger. Pass it as `{parameter}`.")
    if artifact.kind not in TAGGER_KINDS:
        raise ConfigError(
            f"{artifact.directory}: this release has no model of kind {artifact.kind!r}. "
            "Upgrade onoma."
        )
    return TAGGER_KINDS.load(artifact.kind)(artifact)


class RegisteredTagger(Tagger):
    """A tagger of one of the `TAGGER_KINDS`.

    It is pickled as its artifact, because ONNX sessions and caches cannot be pickled.
    """

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        try:
            return create_tagger, (self.to_model(),)
        except NotImplementedError:  # A composite holds a tagger that cannot be saved.
            return super().__reduce_ex__(protocol)

    def __copy__(self) -> Self:
        # The default implementation would call __reduce_ex__, and so load the model again.
        clone = object.__new__(type(self))
        vars(clone).update(vars(self))
        return clone
