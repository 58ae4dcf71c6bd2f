"""The evidence behind the decisions, as a page or as text."""

import html
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from ._context import state
from ._core import Error
from ._op import Op


class Report:
    """A notebook shows it as a page, and `print` as text."""

    def __init__(self, evidence: str) -> None:
        self.evidence = evidence
        """The JSON that `kpick explain`, `kpick replay` and `kpick report` read."""

    def html(self) -> str:
        """One page, which needs no network."""
        return self._run("report")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the page; or the evidence, to a path that ends in .json."""
        is_json = Path(path).suffix.lower() == ".json"
        Path(path).write_text(self.evidence if is_json else self.html(), encoding="utf-8")

    def __str__(self) -> str:
        return self._run("explain") if self._has_decisions() else "No op has met a shape yet."

    def _repr_html_(self) -> str | None:
        if not self._has_decisions():
            return None
        # A frame keeps the page's styles and scripts apart from the notebook's.
        return (
            '<iframe sandbox="allow-scripts" style="width:100%;height:720px;border:0" '
            f'srcdoc="{html.escape(self.html())}"></iframe>'
        )

    def _has_decisions(self) -> bool:
        return bool(json.loads(self.evidence)["decisions"])

    def _run(self, command: str) -> str:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "evidence.json").write_text(self.evidence, encoding="utf-8")
            output = ["--output", "page.html"] if command == "report" else []
            done = subprocess.run(
                [Path(__file__).with_name("_tool"), command, "evidence.json", *output],
                cwd=folder,
                capture_output=True,
                encoding="utf-8",
            )
            if done.returncode != 0:
                raise Error(done.stderr.strip())
            return Path(folder, "page.html").read_text(encoding="utf-8") if output else done.stdout


def report(*ops: Op[Any, Any]) -> Report:
    """Of these ops, or of all."""
    with state.lock:
        # None may be destroyed while the context is read.
        held = list(state.variants.values())
        text = state.get().evidence()
        del held
        names = {variant.name for each in ops for variant in each._variants.values()}
    if not ops:
        return Report(text)
    evidence = json.loads(text)
    evidence["decisions"] = [each for each in evidence["decisions"] if each["op"] in names]
    return Report(json.dumps(evidence))
