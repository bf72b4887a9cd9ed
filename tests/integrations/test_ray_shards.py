"""The shards of a Ray job, planned and tagged in this process."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import onoma
from onoma.integrations.ray_shards import REJECTED_DIRECTORY_NAME, SHARD_BYTES, plan_job, tag_shard


def run_job(input_path, output_directory, tagger):
    """Tag every shard, and return the output paths in order."""
    shards = plan_job([input_path], output_directory, {}, SHARD_BYTES)
    for shard in shards:
        tag_shard(shard, output_directory, tagger, {})
    return [output_directory / shard.output_name for shard in shards]


def test_tag_shard_preserves_parquet_schema(tmp_path, bundled):
    table = pa.table(
        {
            "text": ["She flew to Oslo."] * 4,
            "rank": pa.array([None, None, 3, 4], pa.int32()),
            "tags": pa.array([None, [], [("a", 1)], None], pa.map_(pa.string(), pa.int8())),
        }
    )
    with pq.ParquetWriter(tmp_path / "in.parquet", table.schema) as writer:
        for row_group in (table[:2], table[:0], table[2:]):
            writer.write_table(row_group)
    paths = run_job(tmp_path / "in.parquet", tmp_path / "out", bundled)
    assert len(paths) == 3
    actual = pa.concat_tables(map(pq.read_table, paths))
    assert actual.select(table.column_names).equals(table)


def test_plan_job_accepts_spark_output_and_its_own(tmp_path, bundled):
    source = tmp_path / "spark"
    source.mkdir()
    (source / "_SUCCESS").touch()
    (source / ".part-0.json.crc").write_bytes(b"crc\0")
    (source / "part-0.json").write_text('{"text": "one"}\n{"text": \n{"text": "two"}\n')
    (source / "part-1.json").touch()
    pq.write_table(pa.table({"text": ["three"]}), source / "part-2.snappy.parquet")
    run_job(source, tmp_path / "first", bundled)
    assert (tmp_path / "first" / REJECTED_DIRECTORY_NAME).is_dir()
    paths = run_job(tmp_path / "first", tmp_path / "second", bundled)
    assert [doc.text for path in paths for doc in onoma.read(path)] == ["one", "two", "three"]


@pytest.mark.parametrize("content", ['[{"text": "a"}]', '{\n"text": "a"\n}'])
def test_plan_job_rejects_json_that_is_not_line_delimited(tmp_path, content):
    (tmp_path / "in.json").write_text(content)
    with pytest.raises(onoma.OnomaError, match="reads JSONL and Parquet"):
        plan_job([tmp_path / "in.json"], tmp_path / "out", {}, SHARD_BYTES)
