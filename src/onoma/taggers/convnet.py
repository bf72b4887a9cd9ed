"""Tagging with a convolutional network, as the bundled model does."""

from onoma.core.artifact import ModelArtifact
from onoma.modeling.scorers.convnet import ConvNetScorer
from onoma.taggers.token_tagger import SequenceTagger


def load_convnet(artifact: ModelArtifact) -> SequenceTagger:
    """Create the tagger of an artifact of kind "network"."""
    return SequenceTagger(artifact, ConvNetScorer(artifact))
