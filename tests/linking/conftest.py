import pytest

from helpers import KNOWLEDGE_BASE_CSV


@pytest.fixture
def kb(tmp_path):
    (tmp_path / "kb.csv").write_text(KNOWLEDGE_BASE_CSV)
    return tmp_path / "kb.csv"
