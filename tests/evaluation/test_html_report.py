"""The grouping of errors in the evaluation report."""

import re

import onoma
from helpers import parse_marked_text


def render_report(tmp_path, cases):
    gold = [parse_marked_text(text, *names) for text, names, _ in cases]
    predicted = [parse_marked_text(text, *names) for text, _, names in cases]
    onoma.evaluate(gold, predicted, html=tmp_path / "report.html")
    return (tmp_path / "report.html").read_text("utf-8")


def test_report_lists_each_error_type_with_its_count(tmp_path):
    text = "Bank of Oslo"
    cases = [
        *[(text, ["Oslo/LOC"], [])] * 1,
        *[(text, [], ["Bank/ORG"])] * 2,
        *[(text, [f"{text}/ORG"], ["Oslo/ORG"])] * 3,
        *[(text, [f"{text}/ORG"], ["Oslo/LOC"])] * 4,
        *[(text, ["Oslo/LOC"], ["Oslo/ORG"])] * 12,
        *[(text, ["Oslo/LOC"], ["Oslo/LOC"])] * 20,
    ]
    page = render_report(tmp_path, cases)
    headings = re.findall("<summary>(.*)</summary>", page)
    assert [re.sub("<.*?>", "", heading) for heading in headings] == [
        "Oslo LOC→ORG ×12 Wrong type",
        "Bank of Oslo ORG→Oslo LOC ×4 Wrong type and boundaries",
        "Bank of Oslo ORG→Oslo ORG ×3 Wrong boundaries",
        "Bank (none)→ORG ×2 Spurious",
        "Oslo LOC→(none) ×1 Missed",
    ]
    assert "All errors (22)" in page and "2 more, in texts 21, 22" in page


def test_report_states_how_many_groups_it_omits(tmp_path):
    page = render_report(tmp_path, [(f"N{i}", [f"N{i}"], []) for i in [*range(502), 501]])
    assert page.count("<details") == 500 and "<bdi>N501</bdi>" in page
    assert "500 most frequent of 502 distinct errors" in page
