"""Calls, shapes and exceptions."""

import enum
import functools
import gc
import inspect
import sys
import weakref

import kpick
import numpy as np
import pytest


def test_each_call_does_the_work_once_and_the_faster_impl_wins(clock):
    op = kpick.op(clock.impl("slow", 100_000, lambda x, by=1: x * by))
    op.register(clock.impl("fast", 10_000, lambda x, by=1: x * by))
    assert op.winner(2.0, by=3.0) is None
    assert [op(float(x), by=3.0) for x in range(100)] == [3.0 * x for x in range(100)]
    assert len(clock.runs) == 100
    assert op.winner(2.0, by=3.0) == "fast"
    decision = op.decision(2.0, by=3.0)
    assert (decision.verdict, decision.source) == ("clear", "raced")
    assert [(each.name, each.estimate_ns) for each in decision.impls] == [
        ("fast", 1e4),
        ("slow", 1e5),
    ]


def test_the_decorators_keep_the_function(clock):
    @kpick.op(name="scale")
    def double(x, y=2):
        """Its words."""
        return x * y

    @double.register(name="sum")
    def added(x, y=2):
        return x + x

    assert (double.__name__, double.__doc__, double.name) == ("double", "Its words.", "scale")
    assert list(inspect.signature(double).parameters) == ["x", "y"]
    assert added(2) == 4 and double.impls == ("double", "sum")
    with pytest.raises(ValueError, match="already has"):
        double.register(abs, name="sum")
    with pytest.raises(kpick.Error, match="holds ':'"):
        double.register(abs, name="a:b")
    for function in (lambda x: x, lambda x: x, np.negative, functools.partial(pow, 2)):
        double.register(function)
    assert double.impls[2:] == ("lambda", "lambda_2", "negative", "pow")


def test_it_can_be_a_method(clock):
    class Scaler:
        factor = 3

        @kpick.op
        def scale(self, x):
            return self.factor * x

    assert Scaler().scale(2.0) == 6


class Mode(enum.Enum):
    A = 1
    B = 2


class Tensor:
    def __init__(self, shape, dtype="half", device="cpu"):
        self.shape, self.dtype, self.device = shape, dtype, device


@pytest.mark.parametrize(
    ("first", "same", "other"),
    [
        (np.zeros(3), np.ones(3), np.zeros(4)),
        (np.zeros(3), np.ones(3), np.zeros(3, "f")),
        (np.zeros((2, 3)), np.ones((2, 3)), np.zeros((3, 2))),
        (np.zeros((3, 2)).T, np.ones((2, 3), order="F"), np.zeros((2, 3))),
        (np.zeros(3), np.ones(3), np.zeros((3, 1))),
        (np.zeros((1,) * 20), np.ones((1,) * 20), np.zeros((1,) * 19 + (2,))),
        (Tensor((2, 3)), Tensor((2, 3)), Tensor((2, 4))),
        (Tensor((2,)), Tensor((2,)), Tensor((2,), "byte")),
        (Tensor((2,)), Tensor((2,)), Tensor((2,), device="cuda")),
        (5, np.int32(5), 6),
        (10**30, 10**31, 5),
        (1.5, 2.5, 1),
        (True, True, False),
        (None, None, 0),
        ("full", "".join(["fu", "ll"]), "same"),
        ("some text", "else text", "longer text"),
        ([1, 2], [3, 4], [1]),
        (Mode.A, Mode.A, Mode.B),
        (np.float32, np.float32, np.float64),
    ],
)
def test_shapes_come_from_sizes_dtypes_and_options(clock, first, same, other):
    op = clock.pair()
    op.tune(first)
    assert (op.winner(first), op.winner(same), op.winner(other)) == ("fast", "fast", None)


def test_an_argument_is_the_same_by_place_or_by_keyword(clock):
    op = kpick.op(lambda a, n: None)
    op.register(lambda a, n: None)
    op.tune(1, 2)
    assert op.winner(1, n=2) is not None


def test_words_that_are_data_do_not_each_get_an_op(clock):
    op = clock.pair()
    for number in range(1000):
        op(f"w{number:04}")
    assert op.winner("w0999") == "fast"
    assert len(op._variants) <= 65


def test_a_shape_hook_gives_anything_that_arguments_may_be(clock):
    for shape in (len, lambda x: [len(x)], lambda x: (len(x), "word", np.dtype("f"))):
        op = clock.pair(shape=shape)
        op.tune("abc")
        assert (op.winner([1, 2, 3]), op.winner([1])) == ("fast", None)


def test_new_sizes_are_predicted(clock):
    op = kpick.op(clock.impl("direct", lambda a: 1000 + a.size**2))
    op.register(clock.impl("fft", lambda a: 100_000 + 10 * a.size))
    for size in np.random.default_rng(0).integers(1, 3000, 400):
        op(np.zeros(size))
    op(np.zeros(5000))
    assert clock.runs[-1] == op.decision(np.zeros(5000)).prediction == "fft"


def test_supports_is_asked_of_every_call(clock):
    op = kpick.op(clock.impl("slow", 100_000))
    op.register(clock.impl("fast", 10_000), supports=lambda a: a.size > 1 and a.flags.contiguous)
    for a in (np.zeros(4), np.zeros(1)):
        op.tune(a)
    assert (op.winner(np.zeros(4)), op.winner(np.zeros(1))) == ("fast", "slow")
    op(np.zeros(8)[::2])
    assert clock.runs[-1] == "slow"


def test_bad_arguments_raise_through_any_impl_and_cost_the_winner_nothing(clock):
    op = kpick.op(clock.impl("slow", 100_000, lambda x: 1 / x))
    op.register(clock.impl("fast", 10_000, lambda x: 1 / x))
    op.tune(1.0)
    for _ in range(20):
        with pytest.raises(ZeroDivisionError) as raised:
            op(0.0)
        assert raised.traceback[-1].name == "<lambda>"
        assert op(2.0) == 0.5 and clock.runs[-1] == "fast"


def test_the_default_serves_whatever_has_been_raised(clock):
    op = kpick.op(clock.impl("slow", 100_000, lambda x: 1 / x))
    op.register(clock.impl("fast", 10_000, lambda x: 1 / x))
    for _ in range(50):
        with pytest.raises(ZeroDivisionError):
            op(0.0)
    assert op(2.0) == 0.5


def test_a_broken_impl_leaves_the_race_with_a_warning(clock, caplog):
    op = clock.pair()
    op.register(clock.impl("broken", 1, lambda: {}["key"]))
    op.tune()
    assert op.winner() == "fast"
    assert "KeyError('key')" in caplog.text


def raise_interrupt(*args):
    raise KeyboardInterrupt


def test_ctrl_c_ends_a_call_or_a_tuning_and_blames_nobody(clock):
    op = clock.pair()
    interrupts = [True] * 2
    op.register(
        clock.impl("best", 1000, lambda: interrupts and interrupts.pop() and raise_interrupt())
    )
    with pytest.raises(KeyboardInterrupt):
        op.tune()
    assert clock.runs[-1] == "best" and clock.runs.count("best") == 1
    with pytest.raises(KeyboardInterrupt):
        for _ in range(100):
            op()
    op.tune()
    assert op.winner() == "best"


def test_an_exception_in_any_hook_reaches_the_caller(clock):
    with pytest.raises(KeyboardInterrupt):
        clock.pair(shape=raise_interrupt)()
    with pytest.raises(KeyboardInterrupt):
        clock.pair(sync=raise_interrupt)()
    op = clock.pair()
    op.register(abs, supports=raise_interrupt)
    with pytest.raises(KeyboardInterrupt):
        op(1)


def test_nothing_is_leaked(clock):
    argument, result = np.zeros(3), object()
    op = kpick.op(clock.impl("slow", 100_000, lambda a: result), check=True)
    op.register(clock.impl("fast", 10_000, lambda a: result))
    op.register(lambda a, op=op: 1 / 0)
    counts = sys.getrefcount(argument), sys.getrefcount(result)
    for _ in range(200):
        op(argument)
    op.rerace()
    op.tune(argument)
    gc.collect()
    assert (sys.getrefcount(argument), sys.getrefcount(result)) == counts
    watcher = weakref.ref(op)
    del op
    gc.collect()
    assert watcher() is None


def test_an_impl_may_call_ops_and_reconfigure(clock):
    inner = clock.pair()

    @kpick.op
    def outer(depth):
        inner()
        kpick.configure(cache="", clock=clock)
        return depth and 1 + outer(depth - 1)

    assert outer(5) == 5
