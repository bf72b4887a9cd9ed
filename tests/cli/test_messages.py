import pytest

from onoma.cli.messages import translate_parameter_names

FLAGS = ["--text-column", "--encoding", "--from", "--map", "-o", "--lenient", "--no-pretrained"]
FLAGS += ["--coref", "--coref-model", "--set"]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Name it with `text_column`.", "Name it with --text-column."),
        ("`encoding=cp1252` or `encoding=utf-16`", "--encoding cp1252 or --encoding utf-16"),
        ("Use `format=text` and `path`.", "Use --from text and -o."),
        ("Use `label_map=OLD=NEW`.", "Use --map OLD=NEW."),
        ("`settings=encoder=roberta-base`", "--set encoder=roberta-base"),
        ("`text_column=Customer note`", "--text-column 'Customer note'"),
        ("`lenient`, `lenient=True`", "--lenient, --lenient"),
        ("`pretrained=False`", "--no-pretrained"),
        ("`coref=True`, `coref`", "--coref, --coref-model"),
    ],
)
def test_translate_parameter_names_uses_the_flag(message, expected):
    assert translate_parameter_names(message, FLAGS) == expected


@pytest.mark.parametrize(
    "message", ["`lists`", "`work=cache`", "`rasa data validate`", "`lenient=False`", "encoding"]
)
def test_translate_parameter_names_leaves_other_text(message):
    assert translate_parameter_names(message, FLAGS) == message
