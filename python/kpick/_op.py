"""Ops, and their impls."""

import functools
import importlib
import inspect
import sys
import types
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, overload

from . import _core
from ._context import Variant, forced_by_environment, logger, state
from ._identity import Word, describe, digest, name_of, name_variant, spell
from ._rehearsal import Check, Rehearsal
from ._space import Allows, Space

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])
Hook = Callable[..., Any]


@dataclass(frozen=True)
class ImplEvidence:
    name: str
    state: str
    estimate_ns: float
    trials: int
    reason: str


@dataclass(frozen=True)
class Decision:
    """`prediction` serves the shape until it has a winner. The impls come best first."""

    winner: str | None
    prediction: str | None
    verdict: str
    source: str
    impls: tuple[ImplEvidence, ...]


@dataclass
class _Impl:
    name: str
    version: str
    function: Hook
    supports: Hook | None = None
    on_host: bool = False

    def add_to(self, variant: Variant) -> None:
        variant.add(self.name, self.version, self.function, self.supports, self.on_host)


def _parameters_of(function: Hook) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]


def _stream_handle(hook: Hook, /, *args: Any, **kwargs: Any) -> int:
    stream = hook(*args, **kwargs)
    return int(getattr(stream, "cuda_stream", getattr(stream, "ptr", stream or 0)))


def _is_redefinition(old: Hook, new: Hook) -> bool:
    """As when a notebook's cell is run again. Functions made in a loop share their code."""
    return (
        isinstance(old, types.FunctionType)
        and isinstance(new, types.FunctionType)
        and old.__module__ == new.__module__ == "__main__"
        and old.__qualname__ == new.__qualname__ == new.__name__ != "<lambda>"
        and old.__code__ is not new.__code__
    )


def _calling_module() -> str:
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__") == __name__:
        frame = frame.f_back
    return str(frame.f_globals.get("__name__"))


def _find(module: str, name: str) -> object:
    return getattr(importlib.import_module(module), name)


class Op(_core.Dispatcher, Generic[P, R]):
    """Several impls of one operation. Calling it runs one of them, once. See `kpick.op`."""

    def __init__(
        self,
        function: Callable[P, R],
        *,
        name: str | None = None,
        shape: Hook | None = None,
        version: str | None = None,
        check: Check = False,
        sync: Callable[[], object] | None = None,
        device: str | None = None,
        stream: Hook | None = None,
        budget: float = 0,
    ) -> None:
        if not callable(function):
            raise TypeError(f"kpick.op takes a callable, and its options by keyword: {function!r}")
        if stream and not device:
            raise ValueError('a stream needs its device, such as device="cuda"')
        if budget < 0:
            raise ValueError("the budget is in seconds, and cannot be negative")
        super().__init__(shape)
        functools.update_wrapper(self, function, updated=())
        self.name = name or name_of(function)
        self._parameters = None if shape else _parameters_of(function)
        self._home = _calling_module()
        self._check = check
        self._sync, self._device, self._budget = sync, device, budget
        self._stream = functools.partial(_stream_handle, stream) if stream else None
        self._forced = forced_by_environment(self.name)
        self._variants: dict[str, Variant] = {}
        self._impls: dict[str, _Impl | Space] = {}
        self.register(
            function, version=version, name=name if name_of(function) == "lambda" else None
        )
        state.users.add(self)

    if TYPE_CHECKING:
        __name__: str

        def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R: ...
        def tune(self, *args: P.args, **kwargs: P.kwargs) -> None: ...
        def winner(self, *args: P.args, **kwargs: P.kwargs) -> str | None: ...

    @overload
    def register(
        self,
        function: F,
        /,
        *,
        name: str | None = None,
        supports: Hook | None = None,
        version: str | None = None,
        on_host: bool = False,
    ) -> F: ...

    @overload
    def register(
        self,
        /,
        *,
        name: str | None = None,
        supports: Hook | None = None,
        version: str | None = None,
        on_host: bool = False,
    ) -> Callable[[F], F]: ...

    def register(
        self,
        function: Hook | None = None,
        /,
        *,
        name: str | None = None,
        supports: Hook | None = None,
        version: str | None = None,
        on_host: bool = False,
    ) -> Any:
        """Adds an impl, and gives the function back.

        supports: takes the call's arguments, and says whether the impl can serve them.
        version:  a change voids cached decisions. By default, a digest of the function's code.
        on_host:  in an op on a device, this impl works on the CPU.
        """

        def add(impl: Hook) -> Hook:
            if not callable(impl):
                raise TypeError(f"an impl must be callable: {impl!r}")
            with state.lock:
                chosen = self._name_for(impl, name)
                self._add(_Impl(chosen, version or digest(describe(impl)), impl, supports, on_host))
            return impl

        return add if function is None else add(function)

    def space(
        self,
        parameters: Mapping[str, Iterable[Any]],
        *,
        name: str | None = None,
        allows: Allows | None = None,
        max_points: int = 0,
        version: str | None = None,
    ) -> Callable[[F], F]:
        """Decorates a function that takes one value of each parameter, and returns an impl.

        `tune` searches the points. `allows` takes a point as a dict, and the shape as a tuple.
        """

        def add(build: F) -> F:
            with state.lock:
                chosen = self._name_for(build, name)
                self._add(Space(chosen, version, build, parameters, allows, max_points))
            return build

        return add

    def force(self, name: str | None) -> None:
        """Runs that impl or point for every shape, with no timing. None lifts that."""
        if name is not None and name not in self._impls and name.split("/")[0] not in self._impls:
            raise ValueError(f'"{self.name}" has no impl "{name}"; it has {list(self._impls)}')
        with state.lock:
            self._forced = name
            for variant in self._variants.values():
                variant.force(name)

    def rerace(self) -> None:
        """Forgets every decision, and lets impls that failed back in."""
        for variant in list(self._variants.values()):
            variant.rerace()

    def decision(self, *args: P.args, **kwargs: P.kwargs) -> Decision | None:
        """What is known of these arguments' shape; None if the op has not met it."""
        found = self._decision(*args, **kwargs)
        if found is None:
            return None
        return Decision(*found[:4], tuple(ImplEvidence(*row) for row in found[4]))

    def winning_point(self, *args: P.args, **kwargs: P.kwargs) -> dict[str, Any] | None:
        """The values of the point that is locked in for the shape, if one is."""
        name = self.winner(*args, **kwargs) or ""
        space = self._impls.get(name.split("/")[0])
        return space.settings_named(name) if isinstance(space, Space) else None

    @property
    def impls(self) -> tuple[str, ...]:
        return tuple(self._impls)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> str | tuple[Hook, tuple[str, str]]:
        """By the name that it has in the module that made it."""
        for name, value in vars(sys.modules.get(self._home, sys)).items():
            if value is self:
                return _find, (self._home, name)
        return str(getattr(self, "__qualname__", self.name))

    def __repr__(self) -> str:
        return f"<kpick.Op {self.name}: {', '.join(self._impls)}>"

    def _name_for(self, function: Hook, given: str | None) -> str:
        name = spell(name_of(function)) if given is None else given
        if name not in self._impls or _is_redefinition(self._impls[name].function, function):
            return name
        if given is not None:
            raise ValueError(f'"{self.name}" already has an impl "{name}"')
        names = (f"{name}_{count}" for count in range(2, len(self._impls) + 3))
        return next(each for each in names if each not in self._impls)

    def _add(self, impl: _Impl | Space) -> None:
        # So that a bad name is refused here, and not by the first call.
        impl.add_to(Variant(_TRIAL_CONTEXT, "op", 0, None, Rehearsal, None, None, None, 0))
        if impl.name in self._impls:
            self._let_go()
        self._impls[impl.name] = impl
        for variant in self._variants.values():
            impl.add_to(variant)

    def _let_go(self) -> None:
        self._forget_kinds()
        self._variants = {}

    def _variant(self, words: list[Word]) -> Variant:
        """The extension asks for each new kind of call."""
        kind, integers = name_variant(words, self._parameters or ())
        with state.lock:
            if kind not in self._variants:
                is_plain = self._parameters is None and all(w[2] == "integer" for w in words)
                name = self.name if is_plain or not kind else f"{self.name}({kind})"
                self._variants[kind] = self._make_variant(spell(name), integers)
            return self._variants[kind]

    def _make_variant(self, wanted_name: str, integers: list[str]) -> Variant:
        name = state.free_name(wanted_name)
        shape_names = ",".join(integers)
        made = Variant(
            state.get(),
            name,
            len(integers),
            shape_names if self._parameters and len(shape_names.encode()) < 256 else None,
            functools.partial(Rehearsal, self._check),
            self._sync,
            self._device,
            self._stream,
            round(self._budget * 1e9),
        )
        made.name = name
        for impl in self._impls.values():
            impl.add_to(made)
        if self._check is not False:
            made.check()
        if self._forced == "?":
            logger.warning("%s has the impls %s", self.name, ", ".join(self._impls))
        elif self._forced:
            made.force(self._forced)
        state.variants[name] = made
        return made


_TRIAL_CONTEXT = _core.Context(b"", None, 0, True, lambda level, message: None, None)


@overload
def op(
    function: Callable[P, R],
    /,
    *,
    name: str | None = None,
    shape: Hook | None = None,
    version: str | None = None,
    check: Check = False,
    sync: Callable[[], object] | None = None,
    device: str | None = None,
    stream: Hook | None = None,
    budget: float = 0,
) -> Op[P, R]: ...


@overload
def op(
    *,
    name: str | None = None,
    shape: Hook | None = None,
    version: str | None = None,
    check: Check = False,
    sync: Callable[[], object] | None = None,
    device: str | None = None,
    stream: Hook | None = None,
    budget: float = 0,
) -> Callable[[Callable[P, R]], Op[P, R]]: ...


def op(function: Hook | None = None, /, **options: Any) -> Any:
    """Makes a function an op. Its body is the default impl, and the reference for checking.

    shape:  takes the call's arguments, and gives those things that decide which impl is best.
            By default they are the arguments' sizes and dtypes, integers, flags and short words.
    check:  True holds each impl to the reference before it may serve a shape. A number is the
            tolerance; a function of (expected, actual) replaces the comparison.
    sync:   waits for asynchronous work. It is called around each timed run, and no other.
    device: "cuda", "hip:1" or the like, to time impls by that device's events.
    stream: takes the call's arguments, and gives the stream; by default, the default stream.
    budget: the seconds that `tune` may spend on close impls, or on searching spaces.
    """
    return functools.partial(Op, **options) if function is None else Op(function, **options)
