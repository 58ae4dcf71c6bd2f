"""The process's one context, which is made on first use."""

import atexit
import gc
import logging
import os
import threading
import weakref
from collections.abc import Callable
from typing import Protocol

from . import _core

logger = logging.getLogger("kpick")
_LEVELS = {2: logging.WARNING, 3: logging.INFO, 4: logging.DEBUG}


class User(Protocol):
    def _let_go(self) -> None: ...


class Variant(_core.Variant):
    """One kpick op. Unlike its base, it can be referred to weakly."""

    name: str


class _State:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.context: _core.Context | None = None
        self.users: weakref.WeakSet[User] = weakref.WeakSet()
        self.variants: weakref.WeakValueDictionary[str, Variant] = weakref.WeakValueDictionary()
        self.make: Callable[[], _core.Context] = lambda: _core.Context(
            None, None, 0, False, _log, None
        )

    def get(self) -> _core.Context:
        with self.lock:
            if self.context is None:
                self.context = self.make()
            return self.context

    def close(self) -> None:
        """Each op stores what it has learned as it goes. A call under way keeps what it uses."""
        with self.lock:
            for user in list(self.users):
                user._let_go()
            self.variants.clear()
            self.context = None

    def free_name(self, wanted: str) -> str:
        names = (wanted if count == 1 else f"{wanted}#{count}" for count in range(1, 1 << 30))
        return next(name for name in names if name not in self.variants)


state = _State()


def _log(level: int, message: bytes) -> None:
    if logger.isEnabledFor(_LEVELS[level]):
        logger.log(_LEVELS[level], "%s", message.decode(errors="replace"))


def configure(
    *,
    cache: str | os.PathLike[str] | None = None,
    tag: str | None = None,
    frozen: bool = False,
    seed: int = 0,
    clock: Callable[[], int] | None = None,
) -> None:
    """Starts every op afresh, with these settings in place of the earlier ones.

    cache:  the file that keeps decisions between runs. None: $KPICK_CACHE, if set; "": none.
    tag:    decisions that were cached under another tag are not used.
    frozen: never time anything; run the cached or predicted impl, else the default.
    seed:   of the order of trials.
    clock:  gives nanoseconds, in place of the system's clock.
    """
    path = None if cache is None else os.fsencode(os.path.expanduser(cache))
    if path and b"\0" in path:
        raise ValueError("the cache's path holds a NUL")
    with state.lock:
        state.close()
        state.context = _core.Context(path, tag, seed, frozen, _log, clock)
        state.make = lambda: _core.Context(path, tag, seed, frozen, _log, clock)


def default_cache_path() -> str | None:
    """The file that `kpick tune` writes by default, for `configure`."""
    return _core.default_cache_path()


def forced_by_environment(op_name: str) -> str | None:
    for rule in filter(str.strip, os.environ.get("KPICK_FORCE", "").split(",")):
        name, colon, impl = rule.partition(":")
        if not colon:
            raise _core.Error(f'KPICK_FORCE: "{rule}" has no ":"; write it as op:impl')
        if name.strip() == op_name:
            return impl.strip()
    return None


def _follow_log_variable() -> None:
    word = os.environ.get("KPICK_LOG", "").strip().lower()
    if word == "off":
        logger.setLevel(logging.CRITICAL)
    elif word in ("info", "debug"):
        logger.setLevel(word.upper())
        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter("kpick: %(message)s"))
        logger.addHandler(handler)


def _renew_lock() -> None:
    state.lock = threading.RLock()


_follow_log_variable()
gc.callbacks.append(_core.note_collection)
atexit.register(state.close)
os.register_at_fork(after_in_child=_renew_lock)
