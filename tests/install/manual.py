"""Runs the examples in the given pages, against the installation that pkg-config finds.

Python's examples are run by tests/python, and CMake's by tests/install/check.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE_SCOPE = re.compile(r"^#include.*?\n|^static [^\n]*\)\n\{\n.*?^\}\n", re.MULTILINE | re.DOTALL)
PLACE = "/* Try each later example here, with its includes and functions above main. */"
# The examples leave statuses untested, for brevity.
FAIL_ON_ERROR = """
#include <stdlib.h>
__attribute__((destructor)) static void fail_on_error(void)
{
    if (*kpick_last_error() && fputs(kpick_last_error(), stderr))
        _Exit(1);
}
"""
FLAGS = "-O2 -Wall -Wpedantic -Werror -Wno-missing-braces $(pkg-config --cflags --libs kpick-ops)"
# These build kpick itself, or need another machine.
NOT_RUN = ("make ", "pip ", "scp ", "build/")


def shell(command, folder):
    done = subprocess.run(
        ["sh", "-ec", command], cwd=folder, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        sys.exit(f"{command}\n{done.stdout}{done.stderr}exit status {done.returncode}")
    return done.stdout + done.stderr


def run_c(text, program, folder):
    if "int main" not in text and program:
        outer = "".join(FILE_SCOPE.findall(text))
        text = program.replace("int main", outer + "int main").replace(
            PLACE, FILE_SCOPE.sub("", text)
        )
    (folder / "example.c").write_text(text + FAIL_ON_ERROR)
    if "int main" in text:
        assert shell(f"cc -std=c11 example.c {FLAGS} -o example && ./example", folder)
    else:
        shell(f"cc -std=c11 -shared -fPIC example.c {FLAGS} -Wl,-z,defs -o example.so", folder)


def run_block(language, text, program, folder):
    """Gives whether it was run."""
    (folder / f"example.{language}").write_text(text)
    if language == "c":
        run_c(text, program, folder)
    elif language == "cpp":
        assert shell(f"c++ -std=c++17 example.cpp {FLAGS} -o example && ./example", folder)
    elif language == "json":
        listed = shell("kpick cache list --cache example.json --json", folder)
        assert '"damaged": 0' in listed and '"op"' in listed, listed
    elif language == "csv" and text.startswith("wall_ns"):
        shell("kpick stress --trace example.csv --runs 10", folder)
    elif language == "csv":
        shell("kpick tune --shapes example.csv --dry-run", folder)
    elif language == "sh" and not text.startswith(NOT_RUN):
        shell(text, folder)
    else:
        return False
    return True


def main():
    for page in map(Path, sys.argv[1:]):
        blocks = BLOCK.findall(page.read_text())
        program = next((text for _, text in blocks if PLACE in text), None)
        with tempfile.TemporaryDirectory() as name:
            os.environ["XDG_CACHE_HOME"] = name
            Path(name, "examples").symlink_to(Path("examples").resolve())
            ran = sum(run_block(*block, program, Path(name)) for block in blocks)
        print(f"{page}: {ran} examples ran, {len(blocks) - ran} skipped")


if __name__ == "__main__":
    main()
