import os
import subprocess
import sys

import kpick
import pytest


class Clock:
    """A fake clock, which only the impls move."""

    def __init__(self):
        self.now = 0
        self.runs = []

    def __call__(self):
        return self.now

    def impl(self, name, cost_ns, result=lambda *args, **kwargs: None):
        def run(*args, **kwargs):
            self.now += cost_ns(*args, **kwargs) if callable(cost_ns) else cost_ns
            self.runs.append(name)
            return result(*args, **kwargs)

        run.__name__ = name
        return run

    def pair(self, **options):
        op = kpick.op(self.impl("slow", 100_000), **options)
        op.register(self.impl("fast", 10_000))
        return op


@pytest.fixture
def clock():
    made = Clock()
    kpick.configure(cache="", clock=made)
    return made


@pytest.fixture
def run_script(tmp_path):
    def run(source, **variables):
        script = tmp_path / "script.py"
        script.write_text(source)
        done = subprocess.run(
            [sys.executable, "-X", "dev", script],
            env=os.environ | variables,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stderr
        return done

    return run
