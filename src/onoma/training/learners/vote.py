"""The learner of voting ensembles."""

from dataclasses import dataclass

from onoma.core.errors import ConfigError
from onoma.taggers.composite.ensemble import EnsembleTagger
from onoma.taggers.registry import create_tagger
from onoma.training.learners.base import Learner, TrainingResult, TrainingTask


@dataclass(frozen=True)
class VoteLearner(Learner):
    """Combines the input taggers by majority vote. The first tagger breaks ties."""

    uses_featurizer = False
    supports_calibration = False

    def fit(self, task: TrainingTask) -> TrainingResult:
        """Build the ensemble of the task's input taggers."""
        if not task.input_taggers:
            raise ConfigError("A vote needs taggers. Name them under [inputs.taggers].")
        voters = [create_tagger(artifact) for artifact in task.input_taggers.values()]
        return TrainingResult(EnsembleTagger(voters, "vote").to_model())
