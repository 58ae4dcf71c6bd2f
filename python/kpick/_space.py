"""A family of impls with parameters, as the extension takes it."""

import array
import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ._context import Variant
from ._identity import describe, digest

Allows = Callable[[dict[str, Any], tuple[int, ...]], object]


class Space:
    """Integers are their own values to kpick, and anything else goes by its place in the list."""

    def __init__(
        self,
        name: str,
        version: str | None,
        build: Callable[..., Callable[..., Any]],
        parameters: Mapping[str, Iterable[Any]],
        allows: Allows | None,
        max_points: int,
    ) -> None:
        self.name = name
        self.function = build
        self._values = {key: list(values) for key, values in parameters.items()}
        if not self._values or not all(self._values.values()):
            raise ValueError(f'the space "{name}" needs parameters, each with a value or more')
        self._by_place = {
            key for key, values in self._values.items() if any(type(x) is not int for x in values)
        }
        placed = tuple(tuple(self._values[key]) for key in sorted(self._by_place))
        self._version = version or digest(describe((build, allows, placed)))
        self._allows = allows
        self._max_points = max_points
        # A point is asked for again for each shape.
        self._build = functools.lru_cache(maxsize=32)(lambda point: build(**self.settings(point)))

    def settings(self, point: Iterable[int]) -> dict[str, Any]:
        return {
            key: values[number] if key in self._by_place else number
            for (key, values), number in zip(self._values.items(), point, strict=True)
        }

    def settings_named(self, point_name: str) -> dict[str, Any]:
        return self.settings(int(part.rpartition("=")[2]) for part in point_name.split("/")[1:])

    def add_to(self, variant: Variant) -> None:
        parameters = [
            (key, array.array("q", range(len(each)) if key in self._by_place else each).tobytes())
            for key, each in self._values.items()
        ]
        allows = self._allows
        variant.add_space(
            self.name,
            self._version,
            parameters,
            self._build,
            None if allows is None else lambda point, shape: allows(self.settings(point), shape),
            self._max_points,
        )
