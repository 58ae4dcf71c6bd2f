"""Whether two results agree. NumPy is used only for results that are arrays."""

import cmath
import dataclasses
import importlib
from collections.abc import Iterable, Mapping
from typing import Any

# Of the largest element, since sums and transforms spread their errors over all of an array.
_TOLERANCES = {"float16": 1e-2, "bfloat16": 4e-2, "float32": 1e-4, "complex64": 1e-4}
_DOUBLE_TOLERANCE = 1e-9


def _on_host(array: Any) -> Any:
    if hasattr(array, "detach"):
        array = array.detach().cpu()
        return (array.float() if "bfloat16" in str(array.dtype) else array).numpy()
    for method in ("to_numpy", "toarray"):
        if hasattr(array, method):
            return getattr(array, method)()
    return array.get() if hasattr(array, "__cuda_array_interface__") else array


def _array_mismatch(expected: Any, actual: Any, tolerance: float | None) -> str:
    if not hasattr(actual, "dtype") or str(actual.dtype) != str(expected.dtype):
        return f"it is {getattr(actual, 'dtype', type(actual).__name__)}, not {expected.dtype}"
    if tolerance is None:
        tolerance = _TOLERANCES.get(str(expected.dtype).rpartition(".")[2], _DOUBLE_TOLERANCE)
    numpy = importlib.import_module("numpy")
    want, got = numpy.asarray(_on_host(expected)), numpy.asarray(_on_host(actual))
    if want.shape != got.shape:
        return f"its shape is {got.shape}, not {want.shape}"
    if want.dtype.kind in "fc":
        largest = float(numpy.abs(want).max(initial=0, where=numpy.isfinite(want)))
        agrees = numpy.isclose(got, want, rtol=0, atol=tolerance * largest, equal_nan=True)
    else:
        agrees = numpy.asarray((got == want) | ((got != got) & (want != want)))
    if agrees.all():
        return ""
    first = tuple(int(index) for index in numpy.argwhere(~agrees)[0])
    return f"at {first} it has {got[first]}, not {want[first]}"


def _first(found: Iterable[str]) -> str:
    return next(filter(None, found), "")


def mismatch(expected: Any, actual: Any, tolerance: float | None, what: str = "its result") -> str:
    """Says how they differ, or gives "". With no tolerance, each dtype has its own."""
    if expected is actual:
        return ""
    if isinstance(expected, list | tuple) and isinstance(actual, list | tuple):
        if len(expected) != len(actual):
            return f"{what}: its length is {len(actual)}, not {len(expected)}"
        return _first(
            mismatch(*pair, tolerance, what) for pair in zip(expected, actual, strict=True)
        )
    if isinstance(expected, Mapping) and isinstance(actual, Mapping):
        if expected.keys() != actual.keys():
            return f"{what}: its keys differ"
        return _first(mismatch(expected[key], actual[key], tolerance, what) for key in expected)
    if dataclasses.is_dataclass(expected) and type(actual) is type(expected):
        names = [field.name for field in dataclasses.fields(expected)]
        return _first(
            mismatch(getattr(expected, name), getattr(actual, name), tolerance, what)
            for name in names
        )
    if isinstance(expected, float | complex) and isinstance(actual, float | complex):
        close = cmath.isclose(
            expected, actual, rel_tol=_DOUBLE_TOLERANCE if tolerance is None else tolerance
        )
        agrees = close or (cmath.isnan(expected) and cmath.isnan(actual))
    elif hasattr(expected, "dtype") and (expected.shape != () or hasattr(actual, "dtype")):
        difference = _array_mismatch(expected, actual, tolerance)
        return difference and f"{what}: {difference}"
    else:
        same = expected == actual
        agrees = bool(same.all() if hasattr(same, "all") else same)
    return "" if agrees else f"{what}: it is {actual!r:.60}, not {expected!r:.60}"
