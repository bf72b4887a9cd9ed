"""Quantization of an ONNX graph's weights to int8, with activation scales computed at run time.

Each row of a matrix product's input has its own scale. ONNX Runtime's quantizer has one scale per
batch, which is less accurate, and makes a text's result depend on the other texts in its batch.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from onoma.core.arrays import Array

MAX_QUANTIZED_WEIGHT = 63
"""Seven bits: with eight, processors without VNNI saturate and give different results."""
CONTRIB_DOMAIN = "com.microsoft"
_MIN_MATRIX_SIZE = 10_000
"""Matrices with fewer elements stay in float32."""


def quantize_rows(rows: Array, max_value: int = MAX_QUANTIZED_WEIGHT) -> tuple[Array, Array]:
    """Quantize a matrix symmetrically, with one scale per row.

    Returns:
        The integer values from `-max_value` to `max_value`, in the dtype of `rows`, and the scales.
    """
    scales = np.abs(rows).max(1).clip(1e-8) / max_value
    return (rows / scales[:, None]).round(), scales


class GraphBuilder:
    """Accumulates the nodes and the initializers of an ONNX graph."""

    def __init__(self) -> None:
        """Start an empty graph."""
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def add_constant(self, value: Any, dtype: type) -> str:
        """Add `value` as an initializer of type `dtype`, and return its name."""
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value).astype(dtype), name))
        return name

    def add_node(self, op_type: str, inputs: list[str], output: str = "", **attributes: Any) -> str:
        """Add a node with one output, and return the output's name, which is generated if empty."""
        output = output or f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(op_type, inputs, [output], **attributes))
        return output


class _DynamicGraphBuilder(GraphBuilder):
    """Builds the quantized replacements of MatMul and Gather nodes."""

    def __init__(self) -> None:
        super().__init__()
        self._quantized_inputs: dict[str, tuple[str, str]] = {}
        self._scale = self.add_constant(1 / 127, np.float32)
        self._zero_point = self.add_constant(128, np.uint8)

    def _quantize_input(self, source: str) -> tuple[str, str]:
        """Return the uint8 rows of `source` and their maximum magnitudes, adding the nodes once."""
        if source not in self._quantized_inputs:
            last_axis = self.add_constant([-1], np.int64)
            maxima = self.add_node("ReduceMax", [self.add_node("Abs", [source]), last_axis])
            maxima = self.add_node("Max", [maxima, self.add_constant(1e-8, np.float32)])
            normalized = self.add_node("Mul", [source, self.add_node("Reciprocal", [maxima])])
            rows = self.add_node("QuantizeLinear", [normalized, self._scale, self._zero_point])
            self._quantized_inputs[source] = rows, maxima
        return self._quantized_inputs[source]

    def add_matmul(self, source: str, matrix: Array, output: str) -> None:
        rows, maxima = self._quantize_input(source)
        weights, scales = quantize_rows(matrix.T)
        inputs = [
            rows,
            self.add_constant(weights.T, np.int8),
            self._scale,
            self.add_constant(scales, np.float32),
            self._zero_point,
        ]
        product = self.add_node("MatMulIntegerToFloat", inputs, domain=CONTRIB_DOMAIN)
        self.add_node("Mul", [product, maxima], output)

    def add_gather(self, indices: str, table: Array, output: str) -> None:
        values, scales = quantize_rows(table, 127)
        rows = self.add_node("Gather", [self.add_constant(values, np.int8), indices])
        row_scales = self.add_node(
            "Gather", [self.add_constant(scales[:, None], np.float32), indices]
        )
        float_rows = self.add_node("Cast", [rows], to=onnx.TensorProto.FLOAT)
        self.add_node("Mul", [float_rows, row_scales], output)


def _is_large_float_matrix(tensor: onnx.TensorProto) -> bool:
    is_float_matrix = tensor.data_type == tensor.FLOAT and len(tensor.dims) == 2
    return is_float_matrix and tensor.dims[0] * tensor.dims[1] >= _MIN_MATRIX_SIZE


def quantize_graph(
    model: onnx.ModelProto, should_quantize: Callable[[int, int], bool]
) -> onnx.ModelProto:
    """Return a copy of `model` with int8 embedding tables and int8 weight matrices.

    Args:
        model: A float32 model.
        should_quantize: Selects weight matrices by their input width and output width.
    """
    initializers = list(model.graph.initializer)
    matrices = {tensor.name: tensor for tensor in initializers if _is_large_float_matrix(tensor)}
    builder = _DynamicGraphBuilder()
    for node in model.graph.node:
        gathers_rows = node.op_type == "Gather" and not any(axis.i for axis in node.attribute)
        if gathers_rows and node.input[0] in matrices:
            table = numpy_helper.to_array(matrices[node.input[0]])
            builder.add_gather(node.input[1], table, node.output[0])
        elif (
            node.op_type == "MatMul"
            and node.input[1] in matrices
            and should_quantize(*matrices[node.input[1]].dims)
        ):
            matrix = numpy_helper.to_array(matrices[node.input[1]])
            builder.add_matmul(node.input[0], matrix, node.output[0])
        else:
            builder.nodes.append(node)
    used_names = {name for node in builder.nodes for name in node.input}
    constants = [tensor for tensor in initializers + builder.constants if tensor.name in used_names]
    return helper.make_model(
        helper.make_graph(builder.nodes, "onoma", model.graph.input, model.graph.output, constants),
        ir_version=model.ir_version,
        opset_imports=[*model.opset_import, helper.make_opsetid(CONTRIB_DOMAIN, 1)],
    )
