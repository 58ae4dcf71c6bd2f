"""Runs that are not the caller's own work get copies of the arguments, which an impl may change."""

import copy
import sys
from collections.abc import Callable
from typing import Any

from ._compare import mismatch

Check = bool | float | Callable[[Any, Any], object]
Arguments = tuple[tuple[Any, ...], dict[str, Any]]

# What the extension's checks take for an output. No poison is likely to be either.
_REFERENCE_TOKEN = 0x1D8E4E27C47D124F
_OTHER_TOKEN = 0x2545F4914F6CDD1D


def _duplicate(value: Any, made: dict[int, Any]) -> Any:
    """Copies arrays and the containers that may hold them, and shares everything else."""
    if id(value) not in made:
        made[id(value)] = value
        if type(value) in (list, tuple):
            made[id(value)] = type(value)(_duplicate(each, made) for each in value)
        elif type(value) is dict:
            made[id(value)] = {key: _duplicate(each, made) for key, each in value.items()}
        elif _is_tensor(value):
            made[id(value)] = value.detach().clone().requires_grad_(value.requires_grad)
        elif isinstance(value, bytearray | set) or _is_writable_array(value):
            made[id(value)] = copy.deepcopy(value)
    return made[id(value)]


def _is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def _is_writable_array(value: Any) -> bool:
    return (
        hasattr(type(value), "__deepcopy__")
        and (hasattr(value, "shape") or hasattr(value, "typecode"))
        and getattr(getattr(value, "flags", None), "writeable", True)
    )


def duplicate(value: Any) -> Any:
    return _duplicate(value, {})


class Rehearsal:
    """The arguments and results of one tuning, or of one call that checks an impl."""

    def __init__(
        self, check: Check, args: tuple[Any, ...], kwargs: dict[str, Any] | None, is_tuning: int
    ) -> None:
        self._check = check
        self._current: Arguments = (args, kwargs or {})
        # In a live call the reference is about to run on the caller's own.
        self._original: Arguments = self._current if is_tuning else duplicate(self._current)
        self._runners_seen: set[int] = set()
        self._are_changed = False
        self._reference: tuple[Any] | None = None
        self._expected: tuple[Any, Arguments] | None = None
        self.mismatch = ""

    def start_again(self) -> Arguments:
        fresh: Arguments = duplicate(self._original)
        self._current = fresh
        return fresh

    def reset(self, last_runner: int) -> Arguments:
        """Copies again only once some impl has been seen to change them."""
        if last_runner and last_runner not in self._runners_seen and not self._are_changed:
            self._runners_seen.add(last_runner)
            self._are_changed = bool(mismatch(self._original, self._current, 0))
        if self._are_changed or self._current is self._original:
            return self.start_again()
        return self._current

    def keep(self, result: Any) -> int:
        """The first result is the reference's, and each later one is held to it."""
        if self._expected is None:
            self._reference = (result,)
            self._expected = duplicate((result, self._current))
            return _REFERENCE_TOKEN
        expected, arguments = self._expected
        if callable(self._check):
            self.mismatch = "" if self._check(expected, result) else "the op's check refuses it"
        else:
            tolerance = None if self._check is True else float(self._check)
            self.mismatch = mismatch(expected, result, tolerance) or mismatch(
                arguments, self._current, tolerance, "its arguments, afterwards"
            )
        return _OTHER_TOKEN

    def kept(self, token: int) -> tuple[Any] | None:
        return self._reference if token == _REFERENCE_TOKEN else None
