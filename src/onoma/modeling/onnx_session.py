"""Single-threaded ONNX Runtime sessions for the graphs of a model."""

import os
from collections.abc import Mapping

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact

# ONNX Runtime sends telemetry to Microsoft unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

_LOG_LEVEL_FATAL = 4


def create_session(artifact: ModelArtifact, name: str) -> onnxruntime.InferenceSession:
    """Create a single-threaded CPU session for the graph `name`.

    Raises:
        CorruptModelError: The graph is missing or invalid.
    """
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = _LOG_LEVEL_FATAL
    try:
        graph = artifact.graphs[name]
        return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors have no narrower base class.
        cause = f"{name}.onnx is missing or cannot run: {error}"
        raise artifact.make_corrupt_error(cause) from None


class OnnxGraph:
    """The graph `name` of an artifact, as a callable."""

    def __init__(self, artifact: ModelArtifact, name: str) -> None:
        self._artifact = artifact
        self._name = name
        self._session = create_session(artifact, name)
        self._input_names = [node.name for node in self._session.get_inputs()]

    def __call__(self, feed: Mapping[str, Array]) -> list[Array]:
        """Run the graph, and return its outputs. Unused arrays in `feed` are ignored.

        Raises:
            CorruptModelError: The graph fails on these inputs.
        """
        try:
            return self._session.run(None, {name: feed[name] for name in self._input_names})
        except Exception as error:
            cause = f"{self._name}.onnx cannot run: {error}"
            raise self._artifact.make_corrupt_error(cause) from None
