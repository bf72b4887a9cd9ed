import pytest


@pytest.fixture
def fast_settings():
    """Return recipe settings for a small network that trains in about a second."""
    return {"rounds": 2, "hidden": 24, "pretrained": [], "rate": 0.01, "dropout": 0.1}
