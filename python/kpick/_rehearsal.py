"""Runs that are not the caller's own work get copies of the arguments, which an impl may change."""

from collections.abc import Callable
from typing import Any

from ._compare import Comparison
from ._copies import Copier, Fields

Check = bool | float | Callable[[Any, Any], object]
Arguments = tuple[tuple[Any, ...], dict[str, Any]]

# What the extension's checks take for an output. No poison is likely to be either.
_REFERENCE_TOKEN = 0x1D8E4E27C47D124F
_OTHER_TOKEN = 0x2545F4914F6CDD1D


class Rehearsal:
    """The arguments and results of one tuning, or of one call that checks an impl."""

    def __init__(
        self, check: Check, args: tuple[Any, ...], kwargs: dict[str, Any] | None, is_tuning: int
    ) -> None:
        self._check = check
        self._current: Arguments = (args, kwargs or {})
        copier = Copier()
        spare: Arguments = copier(self._current)
        # In a live call the reference is about to run on the caller's own.
        self._original = self._current if is_tuning else spare
        self._current = spare if is_tuning else self._current
        self._is_tuning = is_tuning
        self._fields = copier.fields
        self._fields_before = Fields(self._fields)
        self._fields_at_end = self._fields_before if is_tuning else Fields([])
        self._runners_seen: set[int] = set()
        self._are_changed = False
        self._reference: tuple[Any] | None = None
        self._expected: tuple[Any, Arguments, Fields] | None = None
        self.mismatch = ""

    def start_again(self) -> Arguments:
        self._fields_before.put_back()
        fresh: Arguments = Copier()(self._original)
        self._current = fresh
        return fresh

    def finish(self) -> None:
        self._fields_at_end.put_back()

    def _have_changed(self) -> bool:
        try:
            return bool(Comparison(0).of_arguments(self._original, self._current))
        except Exception:  # Whatever cannot be compared is copied for each run.
            return True

    def reset(self, last_runner: int) -> Arguments:
        """Copies again only once some impl has been seen to change them."""
        if last_runner and last_runner not in self._runners_seen and not self._are_changed:
            self._runners_seen.add(last_runner)
            self._are_changed = self._have_changed()
        return self.start_again() if self._are_changed else self._current

    def keep(self, result: Any) -> int:
        """The first result is the reference's, and each later one is held to it."""
        fields = Fields(self._fields)
        if self._expected is None:
            self._reference = (result,)
            copier = Copier()
            self._expected = (copier.result(result), copier(self._current), fields)
            self._fields_at_end = self._fields_before if self._is_tuning else fields
            return _REFERENCE_TOKEN
        expected, arguments, expected_fields = self._expected
        if callable(self._check):
            self.mismatch = "" if self._check(expected, result) else "the op's check refuses it"
        else:
            compare = Comparison(None if self._check is True else float(self._check))
            self.mismatch = compare.of_results(expected, result) or compare.of_arguments(
                (arguments, expected_fields.contents), (self._current, fields.contents)
            )
        return _OTHER_TOKEN

    def kept(self, token: int) -> tuple[Any] | None:
        return self._reference if token == _REFERENCE_TOKEN else None
