"""Copies of arguments, for runs that are not the caller's own work."""

import collections
import copy
import enum
import io
import sys
import types
from collections.abc import Iterator
from typing import Any

_SHARED = (type, types.ModuleType, types.FunctionType, types.MethodType, enum.Enum, io.IOBase)
_HEAP_TYPE = 1 << 9


def is_field(value: object) -> bool:
    """Such as Quadrants' fields, which are compiled into their kernels."""
    return hasattr(type(value), "from_numpy") and not hasattr(type(value), "__deepcopy__")


def _copy_ndarray(array: Any) -> Any:
    """With its strides, since they bear on speed."""
    if array.flags.forc or array.dtype.hasobject or type(array).__name__ != "ndarray":
        return copy.deepcopy(array)
    numpy = sys.modules["numpy"]
    reaches = [(size - 1) * step for size, step in zip(array.shape, array.strides, strict=True)]
    memory = numpy.empty(sum(map(abs, reaches)) + array.itemsize, numpy.uint8)
    start = -sum(reach for reach in reaches if reach < 0)
    made = numpy.ndarray(array.shape, array.dtype, memory, start, array.strides)
    made[...] = array
    return made


def _copy_tensor(tensor: Any) -> Any:
    keeps_strides = str(tensor.layout) == "torch.strided" and not tensor.is_contiguous()
    made = tensor.detach()
    if keeps_strides:
        pairs = zip(tensor.shape, tensor.stride(), strict=True)
        made = made.as_strided((1 + sum((size - 1) * step for size, step in pairs),), (1,))
    made = made.clone().requires_grad_(tensor.requires_grad)
    made = made if tensor.is_leaf else made.clone()
    return made.as_strided(tensor.shape, tensor.stride()) if keeps_strides else made


def _is_from(value: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


class Copier:
    """Copies what an impl could change. `fields` lists what it met and had to share."""

    def __init__(self) -> None:
        self._made: dict[int, Any] = {}
        self.fields: list[Any] = []

    def __call__(self, value: Any) -> Any:
        if id(value) not in self._made:
            self._made[id(value)] = value
            self._made[id(value)] = self._copy(value)
        return self._made[id(value)]

    def result(self, value: Any) -> Any:
        return value if isinstance(value, Iterator) else self(value)

    def _copy(self, value: Any) -> Any:
        kind = type(value)
        if isinstance(value, _SHARED):
            return value
        if isinstance(value, tuple):
            remake = getattr(kind, "_make", tuple if kind is tuple else None)
            return remake(map(self, value)) if remake else value
        if isinstance(value, list | dict | collections.deque):
            made = copy.copy(value)
            for key in value if isinstance(value, dict) else range(len(value)):
                made[key] = self(value[key])
            return made
        if isinstance(value, Iterator):
            try:
                return copy.copy(value)
            except TypeError:
                raise TypeError(
                    f"tuning and checking run a call again, which a {kind.__name__} cannot be"
                ) from None
        return self._copy_data(value)

    def _copy_data(self, value: Any) -> Any:
        kind = type(value)
        if _is_from(value, "torch", "Tensor"):
            return _copy_tensor(value)
        if _is_from(value, "numpy", "ndarray"):
            return _copy_ndarray(value) if value.flags.writeable else value
        if isinstance(value, memoryview) and not value.readonly:
            memory: Any = memoryview(bytearray(value))
            return memory.cast(value.format, value.shape) if value.nbytes else value
        if is_field(value):
            self.fields.append(value)
            return value
        is_array = hasattr(kind, "__deepcopy__") and (
            hasattr(value, "shape") or hasattr(value, "typecode")
        )
        if is_array or isinstance(value, bytearray | set) or "random" in kind.__module__:
            return copy.deepcopy(value)
        # An object that frees something, or is built on a class from C, is not plain data.
        is_plain = all(base.__flags__ & _HEAP_TYPE for base in kind.__mro__[:-1])
        is_plain &= not any("__new__" in vars(base) for base in kind.__mro__[:-1])
        if not is_plain or hasattr(kind, "__del__"):
            return value
        state = attributes(value)
        if not state:
            return value
        made = self._made[id(value)] = object.__new__(kind)
        for name, each in state.items():
            object.__setattr__(made, name, self(each))
        return made


def attributes(value: object) -> dict[str, Any]:
    slots = (
        name
        for base in type(value).__mro__
        for name, member in vars(base).items()
        if isinstance(member, types.MemberDescriptorType) and hasattr(value, name)
    )
    return {name: getattr(value, name) for name in slots} | dict(getattr(value, "__dict__", {}))


class Fields:
    """The contents of fields, as they are now."""

    def __init__(self, fields: list[Any]) -> None:
        self._fields = fields
        self.contents = [field.to_numpy() for field in fields]

    def put_back(self) -> None:
        for field, content in zip(self._fields, self.contents, strict=True):
            field.from_numpy(content)
