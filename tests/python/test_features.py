"""Tuning, checking, spaces, forcing, the cache, logging and the report."""

import json
import logging
import pickle
from collections import OrderedDict, namedtuple

import kpick
import numpy as np
import pytest


def test_tuning_leaves_the_callers_arguments_alone_and_each_run_gets_them_fresh(clock):
    def sort(a):
        assert list(a) == [3, 1, 2]
        a.sort()

    op = kpick.op(clock.impl("slow", 100_000, sort))
    op.register(clock.impl("fast", 10_000, sort))
    for data in (np.array([3, 1, 2]), [3, 1, 2]):
        op.tune(data)
        assert list(data) == [3, 1, 2] and op.winner(data) == "fast"


@pytest.mark.parametrize("is_live", [False, True])
@pytest.mark.parametrize(
    ("right", "close", "wrong"),
    [
        (np.array([1, 0.0]), np.array([1, 1e-13]), np.array([1, 1e-3])),
        (np.array([np.nan, np.inf]), np.array([np.nan, np.inf]), np.array([0, np.inf])),
        (np.ones(2, "f"), np.ones(2, "f") + 1e-6, np.ones(2)),
        (np.ones(2), np.ones(2), np.ones((2, 1))),
        (np.arange(2), np.arange(2), np.arange(2) + 1),
        ((1.0, {"a": "x"}), [1.0 + 1e-12, {"a": "x"}], (1.0, {"a": "y"})),
        (np.float64(3), 3.0, None),
    ],
)
def test_a_wrong_impl_is_rejected_and_never_seen(clock, caplog, is_live, right, close, wrong):
    op = kpick.op(clock.impl("reference", 100_000, lambda: right), check=True)
    op.register(clock.impl("close", 10_000, lambda: close))
    op.register(clock.impl("wrong", 1000, lambda: wrong))
    if is_live:
        assert not any(op() is wrong for _ in range(200))
    else:
        op.tune()
    assert op.winner() == "close"
    assert '"wrong" is rejected: its result' in caplog.text


def test_a_live_check_does_in_place_work_once(clock):
    def add(y, step=1):
        y += step

    op = kpick.op(clock.impl("reference", 100_000, add), check=True)
    op.register(clock.impl("fast", 10_000, add))
    op.register(clock.impl("wrong", 1000, lambda y: add(y, 2)))
    op.register(clock.impl("broken", 1000, lambda y: add(y) or 1 / 0))
    total = np.zeros(2)
    for _ in range(100):
        op(total)
    assert list(total) == [100, 100] and op.winner(total) == "fast"


class Field:
    """Like Quadrants', it cannot be copied."""

    def __init__(self):
        self.from_numpy(np.zeros(2))

    def to_numpy(self):
        return self.values.copy()

    def from_numpy(self, values):
        self.values = values.copy()


class Holder:
    def __init__(self):
        self.values = np.zeros(2)
        self.itself = self


@pytest.mark.parametrize(
    ("make", "values_of"),
    [
        (Field, lambda held: held.values),
        (Holder, lambda held: held.values),
        (lambda: namedtuple("Pair", "values other")(np.zeros(2), 1), lambda held: held.values),
        (lambda: OrderedDict(values=np.zeros(2)), lambda held: held["values"]),
        (lambda: memoryview(np.zeros(2)), np.asarray),
        (lambda: np.zeros(9)[::-5], lambda held: held if held.strides == (-40,) else None),
    ],
)
def test_whatever_holds_the_data_the_work_is_done_once_and_checked(clock, make, values_of):
    def adding(step):
        return lambda held: np.add(values_of(held), step, out=values_of(held)).size

    op = kpick.op(clock.impl("reference", 100_000, adding(1)), check=True)
    op.register(clock.impl("fast", 10_000, adding(1)))
    op.register(clock.impl("wrong", 1000, adding(2)))
    held = make()
    for _ in range(100):
        op(held)
    assert list(values_of(held)) == [100, 100] and op.winner(held) == "fast"
    op.rerace()
    op.tune(held)
    assert list(values_of(held)) == [100, 100] and op.winner(held) == "fast"


def test_iterators_and_random_numbers_are_replayed_and_a_generator_is_refused(clock):
    def draw(numbers, random):
        return sum(numbers) + random.random()

    op = kpick.op(clock.impl("reference", 100_000, draw), check=True)
    op.register(clock.impl("fast", 10_000, draw))
    arguments = (iter([1, 2]), np.random.default_rng(1))
    op.tune(*arguments)
    assert op.winner(*arguments) == "fast"
    with pytest.raises(TypeError, match="generator cannot"):
        op.tune((each for each in [1]), arguments[1])


def test_a_python_number_is_held_to_the_references_dtype(clock):
    op = kpick.op(clock.impl("numpy", 100_000, lambda: np.float32(1503.9858)), check=True)
    op.register(clock.impl("near", 10_000, lambda: 1503.9872))
    op.register(clock.impl("far", 1000, lambda: 1505.0))
    op.tune()
    assert op.winner() == "near"


def test_each_layout_is_raced_apart(clock):
    op = kpick.op(clock.impl("any", 100_000))
    op.register(clock.impl("packed", 1000), supports=lambda a: a.flags.c_contiguous)
    op.tune(np.zeros(8)[::2])
    op.tune(np.zeros(4))
    assert (op.winner(np.zeros(8)[::2]), op.winner(np.zeros(4))) == ("any", "packed")


sort = kpick.op(np.sort)


def test_an_op_of_anothers_function_pickles_by_its_own_name():
    assert pickle.loads(pickle.dumps(sort)) is sort


def test_a_check_may_be_a_tolerance_or_a_function(clock):
    for check, winner in ((0.2, "near"), (0.01, "exact"), (lambda a, b: b > a - 1, "near")):
        op = kpick.op(clock.impl("exact", 100_000, lambda: 1.0), check=check)
        op.register(clock.impl("near", 10_000, lambda: 0.9))
        op.tune()
        assert op.winner() == winner


def test_a_check_that_raises_condemns_nobody(clock):
    answers = [True, True, None]
    op = clock.pair(check=lambda a, b: answers.pop() or 1 / 0)
    with pytest.raises(ZeroDivisionError):
        op.tune()
    op.tune()
    assert op.winner() == "fast"


def add_space(op, clock, built):
    @op.space(
        {"tile": range(1, 33), "order": ["rows", "columns"]},
        allows=lambda point, shape: point["tile"] <= shape[0],
        max_points=30,
    )
    def tiled(tile, order):
        built.append((tile, order))
        if tile % 5 == 0:
            raise RuntimeError("it does not compile")
        return clock.impl("point", 1000 + 100 * abs(tile - 12) + 500 * (order == "rows"), str)


def test_a_space_is_searched_and_its_winner_cached(clock, tmp_path):
    for is_warm in (False, True):
        kpick.configure(cache=tmp_path / "cache.jsonl", clock=clock)
        op, built = clock.pair(name="op"), []
        add_space(op, clock, built)
        op.tune(20)
        assert op.winning_point(20) == {"tile": 12, "order": "columns"}
        assert op(20) == "20" and op(21) == "21"
        assert max(built)[0] <= 20 and len(built) == (1 if is_warm else 30)


def test_the_cache_serves_the_next_run_until_the_code_changes(clock, tmp_path):
    for source, cost_ns in (("raced", 10_000), ("cached", 10_000), ("raced", 20_000)):
        kpick.configure(cache=tmp_path / "cache.jsonl", clock=clock)
        op = kpick.op(clock.impl("slow", 100_000))
        op.register(clock.impl("fast", cost_ns))
        op.tune(np.zeros(3))
        assert op.decision(np.zeros(3)).source == source


def test_a_frozen_context_runs_the_default(clock):
    kpick.configure(cache="", frozen=True, clock=clock)
    op = clock.pair()
    for _ in range(50):
        op()
    assert set(clock.runs) == {"slow"}


def test_forcing(clock, monkeypatch):
    monkeypatch.setenv("KPICK_FORCE", "other:x, mine:slow")
    op = clock.pair(name="mine")
    for size in range(30):
        op(np.zeros(size, "f" if size % 2 else "d"))
    assert set(clock.runs) == {"slow"}
    op.force(None)
    op.tune(1)
    assert op.winner(1) == "fast"
    with pytest.raises(ValueError, match="no impl"):
        op.force("absent")


def test_decisions_and_trials_are_logged(clock, caplog):
    op = clock.pair(name="mine")
    with caplog.at_level(logging.DEBUG, "kpick"):
        op.tune(np.zeros((2, 3), "f"))
    assert 'mine(0=float32[][]) {2, 3}: "fast" wins' in caplog.text
    assert {record.levelname for record in caplog.records} == {"DEBUG", "INFO"}


def test_the_report(clock, tmp_path):
    assert kpick.report()._repr_html_() is None
    first, second = clock.pair(name="first"), clock.pair(name="second")
    first.register(clock.impl("x", 50_000), name='</iframe>"<b>')
    for op in (first, second):
        op.tune(3)
    report = kpick.report(first)
    assert "first" in str(report) and "second" not in str(report)
    assert "second" in str(kpick.report())
    shown = report._repr_html_()
    assert shown.count("<") == 2 and shown.count('"') == 6
    report.save(tmp_path / "page.html")
    report.save(tmp_path / "evidence.json")
    assert (tmp_path / "page.html").read_text().lower().startswith("<!doctype html>")
    assert len(json.loads((tmp_path / "evidence.json").read_text())["decisions"]) == 1
