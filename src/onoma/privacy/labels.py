"""Groups of labels, and the selection of those to hide."""

from collections.abc import Collection, Iterable

from onoma.core.errors import ConfigError, make_unknown_name_error
from onoma.taggers.filtering import resolve_labels
from onoma.taggers.pii.labels import IDENTIFIER_LABELS, PERSON_LABELS

POLICIES = ("all", "identifiers")
AMOUNT_LABELS = frozenset({"DATE", "TIME", "MONEY", "PERCENT", "QUANTITY"})
SECRET_LABELS = frozenset({"PASSWORD", "PIN", "SECRET"})
_NARROWER_LABELS = {"DATE": "BIRTH_DATE", "LOC": "ADDRESS"}
"""The PII tagger relabels some entities of each key, which must not exempt them."""


def is_person_label(label: str) -> bool:
    """Check whether `label`, in any letter case, is a label for people."""
    return label.upper() in PERSON_LABELS


def is_identifier_label(label: str) -> bool:
    """Check whether `label`, in any letter case, is a label for people or direct identifiers."""
    return label.upper() in IDENTIFIER_LABELS


class LabelSelection:
    """The labels to hide, as a container.

    Args:
        known_labels: The labels of the tagger and of the input's entities.
        labels: The label or labels to hide, or None for those of `policy`.
        policy: One of `POLICIES`.

    Raises:
        ConfigError: A label or `policy` is unknown, `labels` is empty, or both are restrictive.
    """

    def __init__(
        self, known_labels: Collection[str], labels: str | Iterable[str] | None, policy: str
    ) -> None:
        if policy not in POLICIES:
            raise make_unknown_name_error("policy", policy, POLICIES)
        self._hides_all = policy == "all"
        self._labels: set[str] | None = None
        if labels is None:
            return
        if not self._hides_all:
            raise ConfigError(f"`labels` and `policy={policy}` both select labels. Specify one.")
        selected = resolve_labels([labels] if isinstance(labels, str) else labels, known_labels)
        if not selected:
            raise ConfigError("`labels` is empty, so nothing would be hidden. Omit it to hide all.")
        self._labels = selected | {_NARROWER_LABELS.get(label, label) for label in selected}

    def __contains__(self, label: str) -> bool:
        if self._labels is not None:
            return label in self._labels
        return self._hides_all or is_identifier_label(label)
