"""Races a Python function against the bundled C impls of saxpy, through ctypes.

Usage: race.py [FOLDER], where FOLDER holds the libraries if the loader would not find them.
"""

import ctypes as c
import os
import sys

Run = c.CFUNCTYPE(c.c_int, c.c_void_p, c.c_void_p)


class ImplDesc(c.Structure):
    """The first fields of kpick_impl_desc. With struct_size, the rest take their defaults."""

    _fields_ = (
        ("struct_size", c.c_size_t),
        ("name", c.c_char_p),
        ("version", c.c_char_p),
        ("run", Run),
    )


class SaxpyArgs(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("n", c.c_int64),
        ("x", c.POINTER(c.c_float)),
        ("y", c.POINTER(c.c_float)),
        ("alpha", c.c_float),
        ("reserved", c.c_uint32),
    )


folder = sys.argv[1] if len(sys.argv) > 1 else ""
kpick = c.CDLL(os.path.join(folder, "libkpick.so.0"))
ops = c.CDLL(os.path.join(folder, "libkpick-ops.so.0"))
kpick.kpick_last_error.restype = kpick.kpick_winner.restype = c.c_char_p
python_calls = 0


def check(status: int) -> None:
    if status != 0:
        sys.exit(kpick.kpick_last_error().decode())


def python_saxpy(address: int, _launch: int) -> int:
    global python_calls
    python_calls += 1
    args = SaxpyArgs.from_address(address)
    for i in range(args.n):
        args.y[i] += args.alpha * args.x[i]
    return 0


context, op = c.c_void_p(), c.c_void_p()
check(kpick.kpick_context_create(None, c.byref(context)))
check(ops.kpick_saxpy_op(context, c.byref(op)))
run = Run(python_saxpy)  # must outlive the op
check(kpick.kpick_op_add(op, c.byref(ImplDesc(c.sizeof(ImplDesc), b"python", None, run))))

n, calls = 1000, 2000
x, y = (c.c_float * n)(*[1.0] * n), (c.c_float * n)()
shape = (c.c_int64 * 1)(n)
saxpy_args = SaxpyArgs(c.sizeof(SaxpyArgs), n, x, y, 1.0)
for _ in range(calls):
    check(kpick.kpick_call(op, shape, c.byref(saxpy_args)))

winner = kpick.kpick_winner(op, shape).decode()
print(f"{winner} won; Python served {python_calls} of {calls} calls")
kpick.kpick_context_destroy(context)
if list(y) != [calls] * n:
    sys.exit("each call should have done the work exactly once")
