"""Register several impls of an operation, and call the fastest for each shape."""

from ._context import configure, default_cache_path
from ._core import Error
from ._core import version as __version__
from ._op import Decision, ImplEvidence, Op, op
from ._report import Report, report

__all__ = [
    "Decision",
    "Error",
    "ImplEvidence",
    "Op",
    "Report",
    "__version__",
    "configure",
    "default_cache_path",
    "op",
    "report",
]
