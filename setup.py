"""Packs what `make python` builds."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("KPICK_BUILD", "build/pip"))
HEADER = (ROOT / "include/kpick/kpick.h").read_text(encoding="utf-8")


def has_dependencies() -> bool:
    source = "#include <jansson.h>\n#include <uthash.h>\n"
    command = f"{os.environ.get('CC', 'cc')} {os.environ.get('CPPFLAGS', '')} -E -x c -"
    return not subprocess.run(
        command.split(), input=source.encode(), capture_output=True
    ).returncode


def unpack_dependencies() -> dict[str, str]:
    """Takes them from Debian's packages, which needs no root and installs nothing."""
    if not shutil.which("apt-get"):
        sys.exit("kpick needs the development files of Jansson and uthash; install them first.")
    folder = (ROOT / BUILD / "packages").resolve()
    (folder / "lists/partial").mkdir(parents=True, exist_ok=True)
    apt = ["apt-get", "-qq", f"-oDir::State::lists={folder}/lists", f"-oDir::Cache={folder}"]
    for action in (["update"], ["download", "libjansson4", "libjansson-dev", "uthash-dev"]):
        subprocess.run(apt + action, cwd=folder, check=True)
    for package in folder.glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)
    # From where make runs, since the source's own path may hold spaces.
    libraries = BUILD / "packages/usr/lib" / sysconfig.get_config_var("MULTIARCH")
    return {
        "CPPFLAGS": f"-isystem {BUILD}/packages/usr/include",
        "LDFLAGS": f"-L{libraries}",
        "LD_LIBRARY_PATH": str(libraries),
    }


class BuildWithMake(build_ext):
    def run(self) -> None:
        environment = os.environ | ({} if has_dependencies() else unpack_dependencies())
        jobs = f"-j{len(os.sched_getaffinity(0))}"
        command = ["make", jobs, "python", f"BUILD={BUILD}", f"PYTHON={sys.executable}"]
        subprocess.run(command, cwd=ROOT, env=environment, check=True)
        package = Path(self.get_ext_fullpath("kpick._core")).parent
        package.mkdir(parents=True, exist_ok=True)
        for pattern in ("_core.abi3.so", "_tool", "libjansson.so*"):
            for file in (ROOT / BUILD / "python/kpick").glob(pattern):
                shutil.copy(file, package)


(ROOT / "build/setuptools").mkdir(parents=True, exist_ok=True)
setup(
    version=".".join(re.findall(r"#define KPICK_VERSION_\w+ (\d+)", HEADER)),
    packages=["kpick"],
    package_dir={"": "python"},
    package_data={"kpick": ["*.pyi", "py.typed"]},
    ext_modules=[Extension("kpick._core", [], py_limited_api=True)],
    cmdclass={"build_ext": BuildWithMake},
    options={
        "bdist_wheel": {"py_limited_api": "cp310"},
        "build": {"build_base": "build/setuptools"},
        "egg_info": {"egg_base": "build/setuptools"},
    },
)
