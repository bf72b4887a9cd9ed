"""Distribution of replacements over the runs of a text."""

from hypothesis import given
from hypothesis import strategies as st

from onoma.privacy.documents.plan import PlannedText
from onoma.privacy.replacements import Replacement


def test_redact_runs_puts_stand_in_into_first_run():
    planned = PlannedText(["To Mi", "", "ra Ho", "lt."], None)
    planned.replacements = [Replacement(3, 12, "[PER]", "PER")]
    assert planned.redact_runs() == ["To [PER]", "", "", "."]


@given(st.lists(st.text("abc", max_size=4)), st.sets(st.integers(0, 20)))
def test_redact_runs_equals_redact_text(runs, offsets):
    planned = PlannedText(runs, None)
    bounds = sorted(offset for offset in offsets if offset <= len(planned.text))
    spans = zip(bounds[::2], bounds[1::2], strict=False)
    planned.replacements = [Replacement(start, end, "[X]", "X") for start, end in spans]
    assert "".join(planned.redact_runs()) == planned.redact_text()
