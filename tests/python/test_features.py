"""Tuning, checking, spaces, forcing, the cache, logging and the report."""

import json
import logging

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
