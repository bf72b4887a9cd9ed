import pytest

import onoma


@pytest.fixture
def read_content(tmp_path):
    """Write `content`, a string or the strings of several files by name, and read `name`."""

    def write_and_read(name, content, **options):
        files = content if isinstance(content, dict) else {name: content}
        for filename, text in files.items():
            (tmp_path / filename).write_bytes(text.encode())
        return onoma.read(tmp_path / name, **options)

    return write_and_read
