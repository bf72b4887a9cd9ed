"""The entry point: global options, signals and the messages of commands."""

import signal
import subprocess
import sys
import time
from importlib.metadata import version

import pytest


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_signal_removes_temporary_directory(tmp_path, name):
    signal_number = getattr(signal, name)
    with subprocess.Popen(
        [sys.executable, "-m", "onoma", "convert", "-", "-o", "out.jsonl"],
        cwd=tmp_path,
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal_number, signal.SIG_DFL),
    ) as process:
        while not list(tmp_path.glob(".onoma-*/*")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal_number)
        assert process.wait(60) == 128 + signal_number
    assert not list(tmp_path.iterdir())


def test_version_option_prints_installed_version(cli):
    result = cli("--version")
    assert (result.returncode, result.stdout) == (0, f"onoma {version('onoma')}\n")


@pytest.mark.parametrize("command", ["convert", "vectors train -o words.vec"])
def test_error_message_names_option_of_command(cli, tmp_path, command):
    (tmp_path / "in.txt").write_bytes(b"Caf\xe9")
    assert "--encoding cp1252" in cli(*command.split(), "in.txt").stderr
