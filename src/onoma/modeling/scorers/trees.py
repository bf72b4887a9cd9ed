"""Decision trees whose nodes test for the presence of a feature."""

from typing import NamedTuple

import numpy as np

from onoma.core.arrays import Array, Float32Matrix, Int32Matrix, Int64Matrix, Int64Vector
from onoma.core.artifact import ModelArtifact
from onoma.core.native.kernel import kernel


class Forest(NamedTuple):
    """Trees whose leaf values are summed. The field names are part of the saved array names.

    Attributes:
        roots: int64, shape (trees,). The root node of each tree.
        nodes: int64, shape (nodes, 3). A template column, the feature id to test for, and the child
            for its absence. The child for its presence is the next node. A leaf has feature id 0.
        values: float32, shape (nodes, outputs).
    """

    roots: Array
    nodes: Array
    values: Array

    def compute_scores(self, features: Array) -> Array:
        """Map int32 feature ids of shape (rows, templates) to float32 scores (rows, outputs)."""
        scores = np.zeros((len(features), self.values.shape[1]), np.float32)
        _sum_leaf_values(self.roots, self.nodes, self.values, features, scores)
        return scores

    def to_arrays(self, name: str) -> dict[str, Array]:
        """Return the arrays under the keys that `load_forest` reads for `name`."""
        return {f"{name}_{field}": array for field, array in self._asdict().items()}


def load_forest(artifact: ModelArtifact, name: str, column_count: int, width: int) -> Forest:
    """Read and validate a saved forest.

    Args:
        artifact: The model.
        name: The prefix of the forest's arrays.
        column_count: The number of feature templates.
        width: The number of outputs.

    Raises:
        CorruptModelError: An array is missing, or a node has an invalid column or child.
    """
    nodes = artifact.get_array(f"{name}_nodes", np.int64, None, 3)
    (internal_nodes,) = nodes[:, 1].nonzero()
    columns, _, children = nodes[internal_nodes].T
    has_valid_column = (columns >= 0) & (columns < column_count)
    # A child follows its parent, so every descent terminates.
    has_valid_children = (internal_nodes < children) & (children < len(nodes) - 1)
    if not (has_valid_column & has_valid_children).all():
        raise artifact.make_corrupt_error("a tree node has a column or child that is out of range")
    roots = artifact.get_index_array(f"{name}_roots", len(nodes), None)
    return Forest(roots, nodes, artifact.get_float_array(f"{name}_values", len(nodes), width))


@kernel
def _sum_leaf_values(
    roots: Int64Vector,
    nodes: Int64Matrix,
    values: Float32Matrix,
    features: Int32Matrix,
    scores: Float32Matrix,
) -> None:
    for row in range(len(features)):
        for tree in range(len(roots)):
            node = roots[tree]
            while nodes[node, 1]:
                node = nodes[node, 2] + (features[row, nodes[node, 0]] == nodes[node, 1])
            for i in range(values.shape[1]):
                scores[row, i] += values[node, i]
