import json
import re

import pytest


def test_redact_leaves_no_original_in_any_field(cli, tmp_path):
    record = {
        "id": 20240001,
        "text": "Ngozi Okafor left Siemens. Call 555 010 4477.",
        "tokens": ["Ngozi", "Okafor"],
        "by": {"okafor": ["Angela Merkel", "x@example.org"], "phone": 5550104488},
        "entities": [{"start": 0, "end": 12, "label": "PER", "note": "Okafor"}],
        "kind": "complaint",
    }
    (tmp_path / "a.jsonl").write_text(json.dumps(record))
    output = cli("redact", "a.jsonl").stdout
    assert not re.search("(?i)ngozi|okafor|siemens|555|merkel|example", output)
    actual = json.loads(output)
    assert (actual["id"], actual["kind"], actual.keys()) == (20240001, "complaint", record.keys())


def test_redact_preserves_input_format(cli, tmp_path):
    (tmp_path / "a.csv").write_text("agent,note,day\nAngela Merkel,Ngozi Okafor rang,2024-01-03\n")
    actual = cli("redact", "a.csv", "--text-column", "note", "--keep", "Agent").stdout
    assert actual == "agent,note,day\nAngela Merkel,[PER] rang,2024-01-03\n"
    actual = cli("redact", "--labels", "per", stdin="Ngozi Okafor is in Oslo.\n").stdout
    assert actual == "[PER] is in Oslo.\n"


def test_redact_hides_file_names(cli, tmp_path):
    for name in ("okafor.txt", "b.txt"):
        (tmp_path / name).write_text("Ngozi Okafor left.")
    result = cli("redact", ".")
    assert result.returncode == 0
    assert "okafor" not in result.stdout.lower()


@pytest.mark.parametrize(
    "arguments",
    [
        "texts/a.json --mapping texts/a.json",
        "texts/a.json --mapping link.json",
        "texts --mapping texts/names.json",
        "texts/a.json --mapping out.json -o ./out.json",
    ],
)
def test_redact_rejects_mapping_among_inputs_or_outputs(cli, tmp_path, arguments):
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts/a.json").write_text(content := '{"text": "a@b.no"}')
    (tmp_path / "link.json").hardlink_to(tmp_path / "texts/a.json")
    result = cli("redact", *arguments.split())
    assert result.returncode == 1
    assert re.search("mapping is also|would replace the input", result.stderr)
    assert [path.read_text() for path in tmp_path.rglob("*.json")] == [content] * 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "Ngozi Okafor rang.\r\nOkafor is not [PER-1]"),
        ("a.csv", 'id;text;dob;bo@b.no\r\n1;"Okafor; Ngozi Okafor";1980-02-03;x\r\n'),
        ("a.jsonl", '{"to": ["bo@b.no"], "text": "Nobody.", "entities": []}\n'),
    ],
)
def test_restore_inverts_redact(cli, tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert cli("redact", name, "--mapping", "names.json", "-o", f"safe-{name}").returncode == 0
    assert not re.search("Okafor|1980|b.no", (tmp_path / f"safe-{name}").read_text())
    cli("restore", f"safe-{name}", "--mapping", "names.json", "-o", f"back-{name}")
    assert (tmp_path / f"back-{name}").read_bytes() == content.encode()


def test_restore_reads_standard_input(cli):
    assert "no such mapping" in cli("restore", "--mapping", "names.json", stdin="Hi.").stderr
    cli("redact", "-t", "Write to bo@b.no.", "--mapping", "names.json")
    assert cli("restore", "--mapping", "names.json", stdin="[EMAIL-1] won").stdout == "bo@b.no won"


def test_redact_accepts_table_without_text_column(cli, tmp_path):
    (tmp_path / "a.csv").write_text("Customers\n\nid,Full Name,zip\n1,Hope Long,90210\n")
    assert cli("redact", "a.csv").stdout == "id,Full Name,zip\n1,[PER],[POSTCODE]\n"
    (tmp_path / "a.csv").write_text("1,email,Hope Long\n2,phone,Will Baker\n")
    assert "add a header row" in cli("redact", "a.csv").stderr


def test_redact_copies_kept_columns_verbatim(cli, tmp_path):
    content = "text,desk,tokens\nPaid.,+47 22 12 34 56,=A1\n"
    (tmp_path / "a.tsv").write_text(content.replace(",", "\t"))
    assert cli("redact", "a.tsv", "--keep", "desk,tokens").stdout == content.replace(",", "\t")
    assert cli("redact", "--from", "csv", "--keep", "desk,tokens", stdin=content).stdout == content
    (tmp_path / "a.jsonl").write_text('{"text": "Paid.", "desk": "=A1"}')
    assert "'=A1" in cli("redact", "a.jsonl", "--keep", "desk", "--to", "csv").stdout
