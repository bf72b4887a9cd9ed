import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import settings

import onoma
from helpers import generate_corpus

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=100, database=None
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def bundled():
    return onoma.load()


@pytest.fixture(scope="session")
def english_tagger():
    return onoma.load("bundled")


@pytest.fixture
def cli(tmp_path):
    """Run `onoma` in the test's own directory, and assert that it shows no traceback."""

    def run(*arguments, stdin="", env=None):
        # An empty value lets the processes share bytecode, instead of each compiling it again.
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", **(env or {})}
        result = subprocess.run(
            [sys.executable, "-m", "onoma", *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=tmp_path,
            env=environment,
        )
        assert "Traceback" not in result.stderr, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def corpus():
    return generate_corpus


@pytest.fixture(scope="module")  # Playwright keeps an event loop running, which breaks asyncio.run
def browser():
    """Chromium from the PATH, or else Playwright's own."""
    from playwright.sync_api import Error, sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        try:
            launched = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=quiet, chromium_sandbox=not is_root
            )
        except Error:
            pytest.skip("no Chromium: install it, or run `playwright install chromium`")
        yield launched
        launched.close()
