"""Preservation of Parquet column types."""

import pytest

import onoma
from onoma.formats.base import InputFile

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")
parquet = pytest.importorskip("onoma.formats.corpus.parquet")


def build_table(null_count):
    nulls = [None] * null_count
    return pa.table(
        {
            "age": pa.array([*nulls, 41], pa.int32()),
            "text": ["Olu is here"] * (null_count + 1),
            "counts": pa.array([*nulls, [("a", 1)]], pa.map_(pa.string(), pa.int8())),
        }
    )


def test_write_keeps_schema_after_leading_nulls(tmp_path):
    pq.write_table(expected := build_table(10_000), tmp_path / "a.parquet")
    onoma.write(onoma.read(tmp_path / "a.parquet"), tmp_path / "b.parquet")
    assert pq.read_table(tmp_path / "b.parquet").drop_columns("entities").equals(expected)


def test_write_gives_all_shards_one_schema(tmp_path):
    pq.write_table(build_table(1), tmp_path / "a.parquet", row_group_size=1)
    source = InputFile(tmp_path / "a.parquet")
    for index in (0, 1):
        docs = parquet.read_row_groups(source, range(index, index + 1), None)
        onoma.write(docs, tmp_path / f"{index}.parquet")
    parquet.write_empty_parquet(source, tmp_path / "2.parquet")
    first, second, empty = (pq.read_schema(tmp_path / f"{index}.parquet") for index in range(3))
    assert first == second == empty
    assert first.field("age").type == pa.int32()


def test_write_promotes_types_of_several_inputs(tmp_path):
    (tmp_path / "in").mkdir()
    for name, value in (("float32", 0.5), ("float64", 0.1)):
        table = pa.table({"text": ["Olu is here"], "x": pa.array([value], name)})
        pq.write_table(table, tmp_path / "in" / f"{name}.parquet")
    onoma.write(onoma.read(tmp_path / "in"), tmp_path / "b.parquet")
    assert pq.read_table(tmp_path / "b.parquet")["x"].to_pylist() == [0.5, 0.1]
