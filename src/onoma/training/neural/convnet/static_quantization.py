"""Conversion of a `ConvNet` to and from int8 ONNX graphs, with scales calibrated on sample text."""

from dataclasses import asdict
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn

from onoma.core.arrays import Array
from onoma.core.artifact import ModelArtifact
from onoma.modeling.features.piece_embeddings import POOL_COUNT
from onoma.modeling.nn.dynamic_quantization import CONTRIB_DOMAIN, GraphBuilder, quantize_rows
from onoma.modeling.scorers.convnet import ZERO_POINT, ConvNetScorer
from onoma.text.tokenizer import TokenBatch
from onoma.training.neural.convnet.model import (
    VECTOR_SCALE,
    ConvNet,
    ConvNetConfig,
    ConvNetStage,
    build_convnet_inputs,
)

_Activations = dict[nn.Module, tuple[torch.Tensor, torch.Tensor]]
"""Each module's input and output on the calibration sample."""


class QuantizedTensor(NamedTuple):
    """A uint8 tensor of a graph, which represents `(value - zero_point) * scale`."""

    name: str
    scale: float
    zero_point: int = ZERO_POINT


def _calibrate_scale(values: torch.Tensor, levels: int = 127) -> float:
    """Return the scale with the least squared quantization error, which may clip outliers."""
    sample = values.flatten()[:: max(1, values.numel() // 400_000) | 1].abs().float()
    scales = [
        max(float(sample.max()), 1e-6) * fraction / levels for fraction in np.linspace(0.5, 1, 11)
    ]
    return min(
        scales,
        key=lambda scale: float(
            ((sample / scale).round().clamp(max=levels) * scale - sample).square().sum()
        ),
    )


class _StaticGraphBuilder(GraphBuilder):
    """Builds one quantized graph, with scales from the recorded activations."""

    def __init__(self, activations: _Activations) -> None:
        self.activations = activations
        super().__init__()

    def add_scale(self, tensor: QuantizedTensor) -> list[str]:
        """Add the constants for a tensor's scale and zero point."""
        return [
            self.add_constant(tensor.scale, np.float32),
            self.add_constant(tensor.zero_point, np.uint8),
        ]

    def quantize_weights(self, layer: nn.Linear, input_scales: Any = 1) -> tuple[Array, Array]:
        return quantize_rows(layer.weight.detach().numpy() * input_scales)

    def add_convolution(
        self,
        source: QuantizedTensor,
        layer: nn.Linear,
        output: QuantizedTensor,
        dilation: int = 0,
        input_scales: Any = 1,
    ) -> QuantizedTensor:
        """Add a convolution of width 3, or 1 if `dilation` is 0. A zero point of 0 acts as ReLU."""
        weights, scales = self.quantize_weights(layer, input_scales)
        weights = weights.reshape(len(weights), 3 if dilation else 1, -1).transpose(0, 2, 1)
        bias = (layer.bias.detach().numpy() / scales / source.scale).round().clip(-(2**30), 2**30)
        inputs = [source.name, *self.add_scale(source), self.add_constant(weights, np.int8)]
        inputs += [self.add_constant(scales, np.float32), self.add_constant(0 * scales, np.int8)]
        inputs += [*self.add_scale(output), self.add_constant(bias, np.int32)]
        options: dict[str, Any] = {"dilations": [dilation or 1], "pads": [dilation] * 2}
        name = self.add_node(
            "QLinearConv", inputs, output.name, domain=CONTRIB_DOMAIN, channels_last=1, **options
        )
        return output._replace(name=name)

    def add_sum(
        self, left: QuantizedTensor, right: QuantizedTensor, output: QuantizedTensor
    ) -> QuantizedTensor:
        inputs = [left.name, *self.add_scale(left), right.name, *self.add_scale(right)]
        inputs += self.add_scale(output)
        return output._replace(
            name=self.add_node("QLinearAdd", inputs, output.name, domain=CONTRIB_DOMAIN)
        )

    def calibrate_input(self, module: nn.Module, name: str = "") -> QuantizedTensor:
        return QuantizedTensor(name, _calibrate_scale(self.activations[module][0]))

    def calibrate_output(self, module: nn.Module, name: str = "") -> QuantizedTensor:
        values = self.activations[module][1]
        is_relu = isinstance(module, nn.ReLU)
        return (
            QuantizedTensor(name, _calibrate_scale(values, 255), 0)
            if is_relu
            else QuantizedTensor(name, _calibrate_scale(values))
        )

    def add_stage(self, states: QuantizedTensor, stage: ConvNetStage) -> QuantizedTensor:
        """Add a stage with the outputs "states" and "scores", and return the former."""
        gaps = stage.gaps.weight.detach().numpy()
        gap_scale = np.abs(gaps).max() / 127
        table = self.add_constant((gaps / gap_scale).round() + ZERO_POINT, np.uint8)
        rows = QuantizedTensor(self.add_node("Gather", [table, "gaps"]), gap_scale)
        states = self.add_sum(states, rows, self.calibrate_input(stage.blocks))
        blocks = list[Any](stage.blocks)
        for block in blocks:
            hidden = self.add_convolution(
                states, block.read, self.calibrate_output(block.relu), block.dilation
            )
            residual = self.add_convolution(hidden, block.write, self.calibrate_output(block.write))
            output = self.calibrate_output(block, "states" if block is blocks[-1] else "")
            states = self.add_sum(states, residual, output)
        weights, scales = self.quantize_weights(stage.output)
        scale, zero_point = self.add_scale(states)
        inputs = [
            states.name,
            self.add_constant(weights.T, np.int8),
            scale,
            self.add_constant(scales, np.float32),
        ]
        inputs += [
            zero_point,
            "",
            self.add_constant(stage.output.bias.detach().numpy(), np.float32),
        ]
        self.add_node("MatMulIntegerToFloat", inputs, "scores", domain=CONTRIB_DOMAIN)
        return states

    def serialize(self, inputs: dict[str, int], outputs: dict[str, int]) -> bytes:
        """Return the ONNX model, given the width of each input and output, or 0 for scalar rows."""

        def make_value_info(name: str, width: int) -> Any:
            types = {"gaps": TensorProto.INT32, "scores": TensorProto.FLOAT}
            shape: list[Any] = [1, "rows", width] if width else [1, "rows"]
            return helper.make_tensor_value_info(name, types.get(name, TensorProto.UINT8), shape)

        input_infos, output_infos = (
            [make_value_info(*item) for item in widths.items()] for widths in (inputs, outputs)
        )
        graph = helper.make_graph(self.nodes, "onoma", input_infos, output_infos, self.constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB_DOMAIN, 1)]
        return helper.make_model(graph, ir_version=9, opset_imports=opsets).SerializeToString()


def _record_activations(network: ConvNet, sample: TokenBatch) -> _Activations:
    activations = {}

    def record_call(module: nn.Module, inputs: tuple[torch.Tensor], output: torch.Tensor) -> None:
        activations[module] = inputs[0], output

    hooks = [module.register_forward_hook(record_call) for module in network.modules()]
    with torch.no_grad():
        inputs = build_convnet_inputs(sample, network.vectors, network.shape, pieces=network.pieces)
        network.eval()(inputs)
        if network.pooled not in activations:  # no token was uncertain after the local stage
            network(inputs, np.inf)
    for hook in hooks:
        hook.remove()
    return activations


def _compute_input_scales(network: ConvNet, table_scale: float, piece_scale: float) -> Array:
    """Return the dequantization scale of each input of the word encoder."""
    scales = np.full(list[Any](network.words)[0].in_features, 2 * table_scale)
    piece_start = 2 * network.vectors.width
    scales[:piece_start] = VECTOR_SCALE
    scales[piece_start : piece_start + POOL_COUNT * network.shape.piece_width] = piece_scale
    return scales


def _round_to_int8(table: torch.Tensor, scale: float) -> Array:
    return (table.detach() / scale).round().clamp(-127, 127).to(torch.int8).numpy()


def quantize_model(network: ConvNet, sample: TokenBatch, settings: dict[str, Any]) -> ModelArtifact:
    """Quantize a network into the artifact that `ConvNetScorer` runs.

    Args:
        network: The trained network, on the CPU.
        sample: Representative text, on which the activation scales are calibrated.
        settings: Manifest settings, which must include "labels".
    """
    activations, width = _record_activations(network, sample), network.shape.width
    first, relu, second = list[Any](network.words)

    table = network.spellings.weight.detach()
    table_scale = max(
        _calibrate_scale(activations[network.spellings][1]) / 2, _calibrate_scale(table)
    )
    piece_scale = (
        _calibrate_scale(network.piece_embeddings.weight.detach()) if network.pieces else 0
    )
    builder = _StaticGraphBuilder(activations)
    hidden = builder.add_convolution(
        QuantizedTensor("inputs", 1),
        first,
        builder.calibrate_output(relu),
        input_scales=_compute_input_scales(network, table_scale, piece_scale),
    )
    words = builder.add_convolution(hidden, second, builder.calibrate_output(second, "words"))
    graphs = {"words": builder.serialize({"inputs": first.in_features}, {"words": width})}

    builder, scores = (
        _StaticGraphBuilder(activations),
        {"scores": network.local.output.out_features},
    )
    states = builder.add_stage(words, network.local)
    graphs["local"] = builder.serialize({"words": width, "gaps": 0}, scores | {"states": width})

    builder = _StaticGraphBuilder(activations)
    pooled = builder.add_convolution(
        states._replace(name="pooled"), network.pooled, builder.calibrate_output(network.pooled)
    )
    builder.add_stage(pooled, network.document)
    graphs["document"] = builder.serialize(
        {"pooled": network.pooled.in_features, "gaps": 0}, scores
    )

    arrays = {f"vectors.{name}": array for name, array in vars(network.vectors).items()}
    arrays["spellings"] = _round_to_int8(table, table_scale)
    if network.pieces:
        arrays["pieces.keys"] = network.pieces.keys
        arrays["pieces.embeddings"] = _round_to_int8(network.piece_embeddings.weight, piece_scale)
        settings = {**settings, "shape": asdict(network.shape)}
    return ModelArtifact("network", {**settings, "reach": network.shape.reach}, arrays, graphs)


def dequantize_model(
    artifact: ModelArtifact, tag_count: int | None = None, dropout: float = 0.1
) -> ConvNet:
    """Create a trainable network from a quantized artifact.

    Args:
        artifact: The result of `quantize_model`. Without a "shape" setting, it has the default
            sizes.
        tag_count: If given, the output layers have this many tags and random weights.
        dropout: The dropout rate of the network.
    """
    scorer, table_scale, piece_scale = ConvNetScorer(artifact), 0.005, 0.02
    shape = ConvNetConfig(**artifact.settings.get("shape", {}))
    network = ConvNet(scorer.vectors, tag_count or scorer.tag_count, shape, dropout, scorer.pieces)
    block_layers = [
        [layer for block in list[Any](stage.blocks) for layer in (block.read, block.write)]
        for stage in (network.local, network.document)
    ]
    layers_by_graph = {
        "words": list[Any](network.words)[::2],
        "local": block_layers[0],
        "document": [network.pooled, *block_layers[1]],
    }

    def set_parameter(parameter: torch.Tensor, values: Array) -> None:
        parameter.data.copy_(torch.tensor(values))

    for name, layers in layers_by_graph.items():
        graph = onnx.load_from_string(artifact.graphs[name]).graph
        constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
        convolutions = (node.input for node in graph.node if node.op_type == "QLinearConv")
        for layer, inputs in zip(layers, convolutions, strict=True):
            scale, weights, scales, bias = (constants[inputs[i]] for i in (1, 3, 4, 8))
            set_parameter(
                layer.weight, weights.transpose(0, 2, 1).reshape(len(scales), -1) * scales[:, None]
            )
            set_parameter(layer.bias, bias * scales * scale)
        if stage := {"local": network.local, "document": network.document}.get(name):
            gather, add = next(pair for pair in pairwise(graph.node) if pair[0].op_type == "Gather")
            rows, scale = constants[gather.input[0]], constants[add.input[4]]
            set_parameter(stage.gaps.weight, (rows.astype(np.float32) - ZERO_POINT) * scale)
            if tag_count is None:
                weights, scales, bias = (constants[graph.node[-1].input[i]] for i in (1, 3, 6))
                set_parameter(stage.output.weight, (weights * scales).T)
                set_parameter(stage.output.bias, bias)
    set_parameter(network.spellings.weight, artifact.arrays["spellings"] * table_scale)
    if network.pieces:
        piece_embeddings = artifact.arrays["pieces.embeddings"] * piece_scale
        set_parameter(network.piece_embeddings.weight, piece_embeddings)
    input_scales = _compute_input_scales(network, table_scale, piece_scale)
    layers_by_graph["words"][0].weight.data /= torch.from_numpy(input_scales)
    return network
