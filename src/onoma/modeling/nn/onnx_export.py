"""Export of torch modules to ONNX, and execution of modules on ONNX-style inputs."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import torch
from torch import nn

from onoma.core.arrays import Array

_OPSET_VERSION = 20


def convert_to_tensors(module: nn.Module, feed: Mapping[str, Array]) -> list[torch.Tensor]:
    """Return the values of `feed`, in order, as contiguous tensors on the module's device."""
    device = next(module.parameters()).device
    return [torch.from_numpy(array).contiguous().to(device) for array in feed.values()]


@torch.no_grad()
def run_module(module: nn.Module, feed: Mapping[str, Array]) -> list[Array]:
    """Run `module` in evaluation mode, with the inputs and outputs of its exported graph."""
    outputs = module.eval()(*convert_to_tensors(module, feed))
    if not isinstance(outputs, tuple):
        outputs = (outputs,)
    return [output.cpu().numpy() for output in outputs]


def export_onnx(
    module: nn.Module, sample: Mapping[str, Array], fixed_width_inputs: tuple[str, ...] = ()
) -> onnx.ModelProto:
    """Trace `module` into an ONNX graph, moving it to the CPU and into evaluation mode.

    This uses the TorchScript exporter: the dynamo exporter is 100 times slower, and fails on
    `nn.RNN`.

    Args:
        module: The module to export.
        sample: Example inputs by graph input name, in the order of the module's parameters.
        fixed_width_inputs: The inputs whose last axis has a fixed size. All other axes are dynamic.
    """
    dynamic_axes = {
        name: list(range(array.ndim - 1 if name in fixed_width_inputs else array.ndim))
        for name, array in sample.items()
    }
    with (
        TemporaryDirectory() as directory,
        warnings.catch_warnings(action="ignore"),
        torch.no_grad(),
    ):
        path = str(Path(directory, "graph.onnx"))
        torch.onnx.export(
            module.cpu().eval(),
            tuple(convert_to_tensors(module, sample)),
            path,
            input_names=list(sample),
            dynamic_axes=dynamic_axes,
            opset_version=_OPSET_VERSION,
            dynamo=False,
        )
        return onnx.load(path)
