"""Records of tokens and tags."""

import pytest

import onoma
from formats.samples import DOC, ENTITIES, WORDS, format_record, list_entities
from onoma import OnomaError


def test_read_requires_names_of_integer_tags(read_content):
    content = format_record(tokens=WORDS, ner_tags=[1, 2, 0, 3])
    with pytest.raises(OnomaError, match="`tag_names="):
        read_content("a.jsonl", content)
    assert (
        list_entities(read_content("a.jsonl", content, tag_names=["O", "B-PER", "I-PER", "B-LOC"]))
        == ENTITIES
    )


def test_token_records_interoperate_with_datasets(tmp_path):
    import datasets
    import pyarrow.parquet

    onoma.write(DOC, tmp_path / "a.jsonl", "hf")
    rows = datasets.Dataset.from_json(str(tmp_path / "a.jsonl"), cache_dir=str(tmp_path))
    names = datasets.Sequence(datasets.ClassLabel(names=["I-ORG", "O", "B-PER", "I-PER", "B-ORG"]))
    rows.cast_column("ner_tags", names).to_parquet(tmp_path / "b.parquet")
    assert onoma.read(tmp_path / "b.parquet")[0].entities == DOC.entities
    onoma.write(DOC, tmp_path / "c.parquet")
    assert (
        pyarrow.parquet.read_table(tmp_path / "c.parquet")["entities"][0][1]["label"].as_py()
        == "ORG"
    )
