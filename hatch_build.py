"""The wheel's build hook, which compiles the kernels."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

OBJECT_FILES = "src/onoma/core/native/precompiled/*.o"


class KernelBuildHook(BuildHookInterface):
    """Adds the kernels' object files to the wheel, on the platform that they are built for."""

    def initialize(self, version: str, build_data: dict) -> None:
        """Compile the kernels, and tag the wheel for this platform if there are object files."""
        # `-m` finds the package in the working directory. PYTHONPATH belongs to pip's isolation.
        subprocess.run(
            [sys.executable, "-m", "onoma.core.native.precompile"],
            cwd=Path(self.root, "src"),
            env=os.environ | {"PYTHONSAFEPATH": ""},
            check=True,
        )
        if any(Path(self.root).glob(OBJECT_FILES)):
            platform_tag = sysconfig.get_platform().replace("-", "_")
            build_data["artifacts"].append(f"/{OBJECT_FILES}")
            build_data |= {"pure_python": False, "tag": f"py3-none-{platform_tag}"}
