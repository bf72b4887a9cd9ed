import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
USER_EXTRAS = sorted(PROJECT["optional-dependencies"].keys() - {"dev", "benchmarks"})
USER_REQUIREMENTS = [
    *PROJECT["dependencies"],
    *(line for extra in USER_EXTRAS for line in PROJECT["optional-dependencies"][extra]),
]
LOCKED_VERSIONS = dict(
    line.split("==") for line in (ROOT / "requirements.lock").read_text("utf-8").split()
)


@pytest.mark.parametrize("line", [x for x in USER_REQUIREMENTS if not x.startswith("onoma[")])
def test_lower_bound_is_the_version_that_ci_tests(line):
    requirement = Requirement(line)

    lower_bounds = [Version(x.version) for x in requirement.specifier if x.operator == ">="]

    assert lower_bounds == [Version(LOCKED_VERSIONS[canonicalize_name(requirement.name)])]
