"""Whether two results agree. NumPy is used only for results that are arrays."""

import cmath
import importlib
from collections.abc import Iterable, Mapping
from dataclasses import is_dataclass
from enum import Enum
from typing import Any

from ._copies import attributes

# Of the largest element, since sums and transforms spread their errors over all of an array.
_TOLERANCES = {"float16": 1e-2, "bfloat16": 4e-2, "float32": 1e-4, "complex64": 1e-4}
_DOUBLE_TOLERANCE = 1e-9


def _on_host(array: Any) -> Any:
    if hasattr(array, "detach"):
        array = array.detach().to_dense().cpu().resolve_conj().resolve_neg()
        is_narrow = array.is_floating_point() and array.element_size() < 4
        return (array.float() if is_narrow else array).numpy()
    if hasattr(array, "to_numpy"):
        return array.to_numpy()
    return array.get() if hasattr(array, "__cuda_array_interface__") else array


def _array_mismatch(expected: Any, actual: Any, tolerance: float | None) -> str:
    numpy = importlib.import_module("numpy")
    # Numba gives a Python number where NumPy gives one of its own.
    if isinstance(expected, numpy.number) and isinstance(actual, float | complex):
        actual = numpy.asarray(actual, numpy.result_type(expected, actual))
        actual = (
            actual.astype(expected.dtype) if actual.dtype.kind == expected.dtype.kind else actual
        )
    if not hasattr(actual, "dtype") or str(actual.dtype) != str(expected.dtype):
        return f"it is {getattr(actual, 'dtype', type(actual).__name__)}, not {expected.dtype}"
    if tolerance is None:
        tolerance = _TOLERANCES.get(str(expected.dtype).rpartition(".")[2], _DOUBLE_TOLERANCE)
    if hasattr(expected, "tocsr") and hasattr(actual, "tocsr") and expected.shape == actual.shape:
        # Only where either has an element.
        places = ((expected != 0) + (actual != 0)).nonzero()
        expected, actual = expected.tocsr()[places], actual.tocsr()[places]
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


class Comparison:
    """Says how two values differ, or gives "". With no tolerance, each dtype has its own."""

    def __init__(self, tolerance: float | None) -> None:
        self._tolerance = tolerance
        self._opened: set[tuple[int, int]] = set()
        self._passes_opaque = False

    def of_results(self, expected: Any, actual: Any) -> str:
        difference = self._differ(expected, actual)
        return difference and f"its result: {difference}"

    def of_arguments(self, expected: Any, actual: Any) -> str:
        self._passes_opaque = True
        difference = self._differ(expected, actual)
        return difference and f"its arguments, afterwards: {difference}"

    def _differ(self, expected: Any, actual: Any) -> str:
        if expected is actual:
            return ""
        if isinstance(expected, list | tuple) and isinstance(actual, list | tuple):
            if len(expected) != len(actual):
                return f"its length is {len(actual)}, not {len(expected)}"
            return _first(map(self._differ, expected, actual))
        if isinstance(expected, Mapping) and isinstance(actual, Mapping):
            if expected.keys() != actual.keys():
                return "its keys differ"
            return _first(self._differ(expected[key], actual[key]) for key in expected)
        if hasattr(expected, "dtype") and hasattr(expected, "shape"):
            if expected.shape != () or not isinstance(actual, int):
                return _array_mismatch(expected, actual, self._tolerance)
        elif type(actual) is type(expected) and (state := attributes(expected)):
            pair = (id(expected), id(actual))
            is_open = pair in self._opened
            self._opened.add(pair)
            if _has_plain_equality(expected) and not isinstance(expected, type | Enum):
                return "" if is_open else self._differ(state, attributes(actual))
        return (
            "" if self._agree(expected, actual) else f"it is {actual!r:.60}, not {expected!r:.60}"
        )

    def _agree(self, expected: Any, actual: Any) -> bool:
        if isinstance(expected, float | complex) and isinstance(actual, float | complex):
            tolerance = _DOUBLE_TOLERANCE if self._tolerance is None else self._tolerance
            close = cmath.isclose(expected, actual, rel_tol=tolerance)
            return close or (cmath.isnan(expected) and cmath.isnan(actual))
        if self._passes_opaque and type(actual) is type(expected) and _has_plain_equality(expected):
            return True
        same = expected == actual
        return bool(same.all() if hasattr(same, "all") else same)


def _has_plain_equality(value: object) -> bool:
    return type(value).__eq__ is object.__eq__ or is_dataclass(value)
