"""Builds liblockstep with Go, and puts it in the wheel."""

import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

STAMP = "github.com/lockstep-mcmc/lockstep/engine/job.version"
MIN_MACOS_VERSION = "13.0"  # that of Go 1.27
MIN_GLIBC_MINOR_VERSION = 17  # the oldest that pip accepts on every architecture
GLIBC_LIBRARY = re.compile(r"lib(c|m|dl|pthread|resolv)\.so\.\d+|ld-linux.*")
BUILD_ENVIRONMENT = {
    "CGO_ENABLED": "1",
    "MACOSX_DEPLOYMENT_TARGET": MIN_MACOS_VERSION,
    # A platform tag covers every CPU of its architecture.
    "GOAMD64": "v1",
    "GOARM64": "v8.0",
}


def get_linux_platform(library: Path) -> str:
    """Returns the manylinux platform (PEP 600) that the library's dynamic section requires.

    A library that needs more than numbered glibc versions gets "linux", which promises nothing.
    """
    headers = subprocess.check_output(
        ["objdump", "-p", library], env=os.environ | {"LC_ALL": "C"}, text=True
    )
    dependencies = re.findall(r"NEEDED +(\S+)", headers)
    versions = re.findall(r" GLIBC_(\S+)", headers.replace("ABI_DT_RELR", "2.36"))
    minor_versions = [int(version.split(".")[1]) for version in versions if version[0] == "2"]
    if len(minor_versions) < len(versions) or not all(map(GLIBC_LIBRARY.fullmatch, dependencies)):
        return "linux"
    return f"manylinux_2_{max(MIN_GLIBC_MINOR_VERSION, *minor_versions)}"


def get_platform_tag(library: Path) -> str:
    name = sysconfig.get_platform()
    if sys.platform == "linux":
        name = name.replace("linux", get_linux_platform(library))
    elif sys.platform == "darwin":  # Python may be universal; the library is not
        name = f"macosx-{MIN_MACOS_VERSION}-{platform.machine()}"
    return name.replace("-", "_").replace(".", "_")


class LibraryHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not shutil.which("go"):
            raise RuntimeError("building lockstep needs Go on the PATH: https://go.dev/dl")
        root = Path(self.root)
        module = root / "go" if (root / "go").is_dir() else root.parent.parent
        self.scratch = tempfile.TemporaryDirectory()
        # An editable install imports the package from its source directory.
        directory = root / "src/lockstep" if version == "editable" else Path(self.scratch.name)
        library = directory / ("liblockstep.dll" if sys.platform == "win32" else "liblockstep.so")
        flags = ["-trimpath", "-buildvcs=false", "-buildmode=c-shared"]
        flags.append(f"-ldflags=-s -w -X {STAMP}=v{self.metadata.version}")
        subprocess.run(
            ["go", "build", *flags, "-o", library, "./cmd/liblockstep"],
            cwd=module,
            env=os.environ | BUILD_ENVIRONMENT,
            check=True,
        )
        library.with_suffix(".h").unlink()
        build_data["force_include"][str(library)] = f"lockstep/{library.name}"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{get_platform_tag(library)}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
