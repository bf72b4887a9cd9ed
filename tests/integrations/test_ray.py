"""Jobs on a Ray that the tests start, on loopback."""

import gzip
import json
import os
import signal
from pathlib import Path

import psutil
import pytest

import onoma
from onoma import Doc, OnomaError
from onoma.integrations.ray import _connect_to_ray, tag_files

pytestmark = pytest.mark.slow
DOCS = [Doc(f"Mira Holt paid ${i} in Oslo. 😀", meta={"id": i}) for i in range(300)]


@pytest.fixture(scope="module")
def cluster():
    with _connect_to_ray(None, 2):
        yield


@pytest.fixture
def input_directory(tmp_path):
    (tmp_path / "in").mkdir()
    for name, docs in (
        ("a.jsonl", DOCS[:200]),
        ("b.jsonl.gz", DOCS[200:250]),
        ("c.parquet", DOCS[250:]),
    ):
        onoma.write(docs, tmp_path / "in" / name)
    return tmp_path / "in"


def read_output(output_directory):
    return [doc for path in sorted(output_directory.glob("0*")) for doc in onoma.read(path)]


def test_tag_command_runs_on_ray(cli, input_directory, bundled, tmp_path):
    result = cli("tag", "--ray", "in", "-o", "out", "-j", 1)
    assert result.returncode == 0, result.stderr
    assert read_output(tmp_path / "out") == list(bundled.pipe(DOCS))
    assert (
        "another model, options or input"
        in cli("tag", "--ray", "in", "-o", "out", "--labels", "PER").stderr
    )


def test_local_ray_listens_only_on_loopback(cluster):
    sockets = [
        connection
        for child in psutil.Process().children(True)
        for connection in child.net_connections()
    ]
    addresses = {connection.laddr.ip for connection in sockets if connection.status == "LISTEN"}
    assert addresses and addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


def test_tag_files_survives_killed_worker_and_interruption(
    cluster, input_directory, bundled, tmp_path
):
    class CrashingTagger(onoma.Tagger):
        labels = bundled.labels

        def fingerprint(self):
            return 1

        def find(self, docs):
            if any(doc.meta["id"] == 50 for doc in docs) and not Path(tmp_path, "crashed").exists():
                Path(tmp_path, "crashed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return bundled.find(docs)

    def interrupt_job(event):
        if event.step == 4:
            raise KeyboardInterrupt

    output_directory = tmp_path / "out"
    with pytest.raises(KeyboardInterrupt):
        tag_files(
            [input_directory],
            output_directory,
            CrashingTagger(),
            shard_bytes=900,
            progress=interrupt_job,
        )
    modification_times = {path: path.stat().st_mtime_ns for path in output_directory.glob("0*")}
    tag_files([input_directory], output_directory, CrashingTagger(), shard_bytes=900)
    assert (tmp_path / "crashed").exists() and read_output(output_directory) == list(
        bundled.pipe(DOCS)
    )
    assert modification_times and all(
        path.stat().st_mtime_ns == time_ns for path, time_ns in modification_times.items()
    )
    assert not list(output_directory.glob(".*"))


def test_tag_files_saves_invalid_records_with_line_numbers(
    cluster, input_directory, bundled, tmp_path
):
    with open(input_directory / "a.jsonl", "ab") as stream:
        stream.write(b'{"text": \n\xff\n{"id": 1}\n{"text": "last"}')
    (input_directory / "b.jsonl.gz").write_bytes(gzip.compress(b""))
    for _ in range(2):
        with pytest.raises(OnomaError, match=r"a\.jsonl, line 201: not valid JSON.*\(3\)"):
            tag_files([input_directory], tmp_path / "out", bundled, shard_bytes=5000)
    (rejected,) = (tmp_path / "out/_rejected").iterdir()
    actual = [json.loads(line)["line"] for line in rejected.read_bytes().splitlines()]
    assert actual == [201, 202, 203]
    assert len(read_output(tmp_path / "out")) == 251
