"""Control characters are escaped on a terminal, and only there."""

import os

import pytest

from onoma.core.files import open_text_output

TEXT = "Ines\x1b]0;title\x07\x9b2J\rx"


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudoterminal")
def test_open_text_output_escapes_control_characters_on_terminal():
    controller, terminal = os.openpty()
    with open(controller, "rb", buffering=0) as reader, open(terminal, "wb"):
        with open_text_output(os.ttyname(terminal)) as stream:
            stream.writelines([TEXT])
        assert reader.read(100) == rb"Ines\x1b]0;title\x07\x9b2J\rx"


def test_open_text_output_keeps_control_characters_in_file(tmp_path):
    with open_text_output(tmp_path / "out.txt") as stream:
        stream.write(TEXT)
    assert (tmp_path / "out.txt").read_bytes() == TEXT.encode()
