"""Names and versions that are the same in every process, for the cache to know things by."""

import enum
import functools
import hashlib
import re
import sys
import types
from collections.abc import Sequence
from typing import Any

# From the extension: the argument's place or keyword, itself, how it was read, and its integers.
Word = tuple[int | str, Any, str, int]

_LONGEST_NAME = 200


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def name_of(function: object) -> str:
    if isinstance(function, functools.partial):
        return name_of(function.func)
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")


def describe(value: object, depth: int = 0) -> str:
    """All of a callable or a constant that may bear on its speed, with no address in it."""
    if value is None or isinstance(value, bool | int | float | complex | str | bytes | enum.Enum):
        return repr(value)
    if depth > 6:
        return ""
    inner = functools.partial(describe, depth=depth + 1)
    if isinstance(value, tuple):
        return f"({' '.join(map(inner, value))})"
    if isinstance(value, frozenset):
        return f"{{{' '.join(sorted(map(inner, value)))}}}"
    if isinstance(value, types.CodeType):
        return value.co_code.hex() + inner(value.co_names) + inner(value.co_consts)
    if isinstance(value, functools.partial):
        return inner((value.func, value.args, tuple(sorted(value.keywords.items()))))
    if isinstance(value, types.MethodType):
        return inner(value.__func__)
    if isinstance(value, types.FunctionType):
        keywords = tuple(sorted((value.__kwdefaults__ or {}).items()))
        return inner((value.__code__, value.__defaults__, keywords, _captured(value)))
    if isinstance(value, type):
        return value.__qualname__
    if not callable(value):
        return type(value).__qualname__
    # A compiled function is known by its source, or else by its package's version.
    source = getattr(value, "py_func", None) or getattr(value, "__wrapped__", None)
    package = sys.modules.get(str(getattr(value, "__module__", "")).partition(".")[0])
    return inner((name_of(value), str(getattr(package, "__version__", "")), source))


def _captured(function: types.FunctionType) -> tuple[object, ...]:
    contents = []
    for cell in function.__closure__ or ():
        try:
            contents.append(cell.cell_contents)
        except ValueError:
            continue
    return tuple(contents)


def spell(text: str) -> str:
    """As kpick's names must be spelled."""
    clean = re.sub(r"[^\w ()\[\]=.+#'-]", "_", text)
    if len(clean.encode()) <= _LONGEST_NAME:
        return clean
    return clean.encode()[: _LONGEST_NAME - 17].decode(errors="ignore") + "#" + digest(text)


def _word_for(item: Any, how: str, count: int) -> str:
    if how == "array":
        flags = getattr(item, "flags", None) if hasattr(item, "__array_finalize__") else None
        layout = (
            ""
            if not flags or flags.c_contiguous
            else "fortran "
            if flags.f_contiguous
            else "strided "
        )
        device = str(getattr(item, "device", "cpu"))
        return (
            layout + str(item.dtype) + "[]" * count + ("" if device == "cpu" else f" on {device}")
        )
    if how == "value":
        return item.__name__ if isinstance(item, type) else str(item)
    return "int" if how == "integer" else type(item).__name__ + "[]" * count


def name_variant(words: Sequence[Word], parameters: Sequence[str]) -> tuple[str, list[str]]:
    """Gives what sets this kind of call apart, and a name for each integer of its shape."""
    parts: list[str] = []
    integers: list[str] = []
    for key, item, how, count in words:
        label = parameters[key] if isinstance(key, int) and key < len(parameters) else str(key)
        parts.append(f"{label}={_word_for(item, how, count)}")
        integers += [label] if count == 1 else [f"{label}.{axis}" for axis in range(count)]
    return " ".join(parts), integers
