"""Feature templates: expressions that specify which attributes of which tokens form a feature.

suffix3                    an attribute of the current token
lower[-1] shape[0]         a conjunction, here with the previous token
lower[-2..2]               a template for each offset; several ranges advance together
lower[1]@before            an offset from an anchor token
lower@span                 in a span template, the attribute of all the span's tokens, in order
"""

import re
from collections.abc import Mapping, Sequence
from copy import copy
from itertools import product
from typing import NamedTuple

import numpy as np

from onoma.core.arrays import Array, Int64Matrix, Int64Vector
from onoma.core.errors import ConfigError, make_unknown_name_error
from onoma.core.hashing import hash_string, mix_hash
from onoma.core.native.kernel import kernel

SPAN_ANCHORS = ("start", "end", "span")
_ATOM = re.compile(r"(\w+)(?:\[([-+]?\d{1,2})(?:\.\.([-+]?\d{1,2}))?\])?(?:@(\w+))?")
OUT_OF_SENTENCE_VALUE = -1
"""The value of every attribute beyond a sentence boundary."""


class TemplateAtom(NamedTuple):
    """One attribute of one token."""

    attribute: str
    offset: int
    anchor: str

    def __str__(self) -> str:
        # Saved feature keys are salted with the hash of this string.
        suffix = f"@{self.anchor}" if self.anchor else ""
        return f"{self.attribute}[{self.offset}]{suffix}"


def parse_template(template: str) -> list[tuple[TemplateAtom, ...]]:
    """Expand a template into its conjunctions.

    Raises:
        ConfigError: The template has invalid syntax or ranges.
    """
    ranges = []
    for part in template.split() or [""]:
        if not (match := _ATOM.fullmatch(part)):
            raise ConfigError(
                f"The feature {template!r} cannot be read at {part!r}. Write attributes with "
                "offsets, as in 'lower[-1] shape[0]' or 'suffix3[-2..2]'."
            )
        name, low, high, anchor = match.groups()
        offsets = range(int(low or 0), int(high or low or 0) + 1)
        ranges.append([TemplateAtom(name, offset, anchor or "") for offset in offsets])
    count = max(map(len, ranges))
    if not count or any(len(atoms) not in (1, count) for atoms in ranges):
        raise ConfigError(
            f"The ranges in the feature {template!r} must ascend and have equal lengths."
        )
    return list(zip(*(atoms * (count // len(atoms)) for atoms in ranges), strict=True))


def collect_attribute_names(templates: Sequence[str]) -> set[str]:
    """Return the names of the attributes that `templates` use."""
    return {atom.attribute for template in templates for atom in parse_template(template)[0]}


class FeatureTemplates:
    """Compiled templates, which hash a table of token attributes to feature keys.

    Args:
        templates: The template expressions.
        columns: The table columns of each attribute. An attribute yields one key per column.
        anchors: The anchor names. An atom without an anchor is relative to the first.

    Raises:
        ConfigError: A template is invalid, or uses an unknown attribute or anchor.
    """

    def __init__(
        self, templates: Sequence[str], columns: Mapping[str, Sequence[int]], anchors: Sequence[str]
    ) -> None:
        self.conjunctions: list[tuple[TemplateAtom, ...]] = []
        """The atoms of each column of keys."""
        atoms, atom_offsets, salts = [], [0], []
        for conjunction in dict.fromkeys(
            expanded for template in templates for expanded in parse_template(template)
        ):
            for name, _, anchor in conjunction:
                if name not in columns:
                    raise make_unknown_name_error("attribute", name, columns)
                if anchor and anchor not in anchors:
                    raise make_unknown_name_error("anchor", anchor, filter(None, anchors))
            names = list(dict.fromkeys(atom.attribute for atom in conjunction))
            for column_choice in product(*(columns[name] for name in names)):
                for name, offset, anchor in conjunction:
                    anchor_index = anchors.index(anchor) if anchor else 0
                    anchor_range = (0, 1) if anchor == "span" else (anchor_index, anchor_index)
                    atoms.append((column_choice[names.index(name)], offset, *anchor_range))
                self.conjunctions.append(conjunction)
                atom_offsets.append(len(atoms))
                salts.append(hash_string(" ".join(map(str, conjunction))))
        self._kernel_arrays: tuple[Array, Array, Array] = (
            np.array(atoms, np.int64).reshape(-1, 4),
            np.array(atom_offsets),
            np.array(salts, np.int64),
        )
        self.anchors = {atom.anchor for atoms in self.conjunctions for atom in atoms}

    def select_columns(self, columns: Sequence[int], shift: int = 0) -> FeatureTemplates:
        """Return the templates of some key columns, with `shift` subtracted from their offsets."""
        atoms, atom_offsets, salts = self._kernel_arrays
        selection = copy(self)
        lengths = np.diff(atom_offsets)[columns]
        rows = [
            row
            for column in columns
            for row in range(atom_offsets[column], atom_offsets[column + 1])
        ]
        selection._kernel_arrays = (
            atoms[rows] - np.array([0, shift, 0, 0], np.int64),
            np.append(0, lengths.cumsum()),
            salts[columns],
        )
        selection.conjunctions = [self.conjunctions[column] for column in columns]
        return selection

    def compute_keys(self, values: Array, sentence_indices: Array, anchors: Array) -> Array:
        """Compute the feature keys of tokens or spans.

        Args:
            values: int64, shape (tokens, attribute columns), with 0 for an absent attribute.
            sentence_indices: int64, shape (tokens,).
            anchors: int64, shape (rows, anchors). The token index of each anchor, or -1.

        Returns:
            int64, shape (rows, conjunctions), with 0 for an absent feature.
        """
        keys = np.empty((len(anchors), len(self.conjunctions)), np.int64)
        _hash_conjunctions(values, sentence_indices, anchors, *self._kernel_arrays, keys)
        return keys


@kernel
def _hash_conjunctions(
    values: Int64Matrix,
    sentence_indices: Int64Vector,
    anchors: Int64Matrix,
    atoms: Int64Matrix,
    atom_offsets: Int64Vector,
    salts: Int64Vector,
    keys: Int64Matrix,
) -> None:
    for row in range(len(anchors)):
        for template in range(len(salts)):
            key, is_present = salts[template], True
            for atom in range(atom_offsets[template], atom_offsets[template + 1]):
                anchor_token = anchors[row, atoms[atom, 2]]
                if anchor_token < 0:
                    is_present = False
                    break
                token = anchor_token + atoms[atom, 1]
                last_token = anchors[row, atoms[atom, 3]] + atoms[atom, 1]
                while token <= last_token:
                    value = OUT_OF_SENTENCE_VALUE
                    if (
                        0 <= token < len(values)
                        and sentence_indices[token] == sentence_indices[anchor_token]
                    ):
                        value = values[token, atoms[atom, 0]]
                    key = mix_hash(key, value)
                    is_present = is_present and value != 0
                    token += 1
            keys[row, template] = key if is_present else 0
