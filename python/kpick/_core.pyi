from collections.abc import Callable
from typing import Any

_Hook = Callable[..., Any]

version: str

class Error(RuntimeError): ...

def default_cache_path() -> str | None: ...
def note_collection(phase: str, info: dict[str, int], /) -> None: ...

class Context:
    def __init__(
        self,
        cache: bytes | None,
        tag: str | None,
        seed: int,
        frozen: bool,
        log: Callable[[int, bytes], None],
        clock: Callable[[], int] | None,
        /,
    ) -> None: ...
    def evidence(self) -> str: ...

class Variant:
    def __init__(
        self,
        context: Context,
        name: str,
        rank: int,
        shape_names: str | None,
        rehearse: _Hook,
        sync: _Hook | None,
        device: str | None,
        stream: _Hook | None,
        budget_ns: int,
        /,
    ) -> None: ...
    def add(
        self, name: str, version: str, function: _Hook, supports: _Hook | None, on_host: bool, /
    ) -> None: ...
    def add_space(
        self,
        name: str,
        version: str,
        parameters: list[tuple[str, bytes]],
        build: _Hook,
        allows: _Hook | None,
        max_points: int,
        /,
    ) -> None: ...
    def check(self) -> None: ...
    def force(self, name: str | None, /) -> None: ...
    def rerace(self) -> None: ...

class Dispatcher:
    def __init__(self, shape: _Hook | None, /) -> None: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...
    def tune(self, *args: Any, **kwargs: Any) -> None: ...
    def winner(self, *args: Any, **kwargs: Any) -> str | None: ...
    def _decision(
        self, *args: Any, **kwargs: Any
    ) -> tuple[str | None, str | None, str, str, list[tuple[str, str, float, int, str]]] | None: ...
    def _forget_kinds(self) -> None: ...
