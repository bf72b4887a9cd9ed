import re
from dataclasses import is_dataclass
from importlib import import_module
from pathlib import Path

import pytest

import onoma
from onoma.core.registry import Registry
from onoma.training.learners.base import Learner
from onoma.training.registry import LEARNERS, SEMI_SUPERVISED_METHODS


def find_registries():
    """Return the module-level registries of the whole package."""
    package_directory = Path(onoma.__file__).parent
    registries = set()
    for path in package_directory.rglob("*.py"):
        if re.search(r"= Registry\b", path.read_text("utf-8")):
            parts = path.relative_to(package_directory.parent).with_suffix("").parts
            members = vars(import_module(".".join(parts))).values()
            registries |= {member for member in members if isinstance(member, Registry)}
    return registries


def test_every_registry_entry_resolves():
    registries = find_registries()

    assert {LEARNERS, SEMI_SUPERVISED_METHODS} < registries
    for registry in registries:
        for name in registry:
            assert registry.load(name) is not None, name


@pytest.mark.parametrize("kind", list(LEARNERS))
def test_registered_learner_implements_interface(kind):
    learner = LEARNERS.load(kind)()

    assert isinstance(learner, Learner)
    assert is_dataclass(learner)
