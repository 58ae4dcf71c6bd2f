"""1-D convolutions of random sizes from cold, and what a locked-in call adds. Exits 1 on a miss."""

import importlib
import math
import random
import statistics
import sys
from collections.abc import Callable
from time import perf_counter_ns
from typing import Any

import kpick

np = importlib.import_module("numpy")
signal = importlib.import_module("scipy.signal")

Convolve = Callable[[Any, Any], Any]

SIZES = 1500
ROUNDS = 7
misses = 0


def direct(a: Any, v: Any) -> Any:
    return np.convolve(a, v)


def fft(a: Any, v: Any) -> Any:
    return signal.fftconvolve(a, v)


def overlap_add(a: Any, v: Any) -> Any:
    return signal.oaconvolve(a, v)


def by_scipy(a: Any, v: Any) -> Any:
    return signal.convolve(a, v, method="auto")


IMPLS = (direct, fft, overlap_add)


def by_kpick(impls: tuple[Convolve, ...], **options: Any) -> Any:
    op = kpick.op(impls[0], **options)
    for impl in impls[1:]:
        op.register(impl)
    return op


def by_quadrants(quadrants: Any, impls: tuple[Convolve, ...], **options: int) -> Any:
    def prototype(a: Any, v: Any) -> None:
        """It gives only the signature."""

    def geometry(a: Any, v: Any) -> int:
        return hash((a.size, v.size))

    made = quadrants.perf_dispatch(get_geometry_hash=geometry, **options)(prototype)
    for impl in impls:
        made.register(impl)
    return made


def show(name: str, value: float, unit: str, most: float | None = None) -> None:
    global misses
    misses += most is not None and value > most
    verdict = "" if most is None else f"  at most {most:.3g}: {'ok' if value <= most else 'MISSED'}"
    print(f"  {name:34}{value:8.3f} {unit}{verdict}")


def time_once(function: Convolve, a: Any, v: Any) -> int:
    start_ns = perf_counter_ns()
    function(a, v)
    return perf_counter_ns() - start_ns


def run_from_cold(quadrants: Any, seed: int) -> dict[str, float]:
    """Each size is called once by each rival, in a shuffled order. The oracle runs the impl that
    was fastest in an earlier pass."""
    chance = random.Random(seed)
    data = np.random.default_rng(seed).standard_normal(200_000)
    cases = []
    for _ in range(SIZES):
        length = round(math.exp(chance.uniform(math.log(100), math.log(100_000))))
        taps = round(math.exp(chance.uniform(math.log(3), math.log(min(length, 10_000)))))
        a, v = data[:length], data[-taps:]
        times = [min(time_once(impl, a, v) for _ in range(2)) for impl in IMPLS]
        cases.append((a, v, IMPLS[times.index(min(times))]))

    kpick.configure(cache="")
    rivals = {"kpick": by_kpick(IMPLS), "SciPy's auto": by_scipy}
    rivals["Quadrants"] = by_quadrants(quadrants, IMPLS)
    totals = dict.fromkeys(["oracle", *rivals], 0)
    for a, v, best in cases:
        turns = [("oracle", best), *rivals.items()]
        chance.shuffle(turns)
        for name, function in turns:
            totals[name] += time_once(function, a, v)
    return {name: totals[name] / totals["oracle"] for name in rivals}


def nothing(a: Any, v: Any) -> None:
    pass


def slow(a: Any, v: Any) -> None:
    sum(range(100))


def added_ns(function: Convolve) -> float:
    def time_calls(called: Convolve) -> float:
        a, v = np.zeros(100), np.zeros(10)
        start_ns = perf_counter_ns()
        for _ in range(20_000):
            called(a, v)
        return (perf_counter_ns() - start_ns) / 20_000

    return statistics.median(time_calls(function) - time_calls(nothing) for _ in range(41))


def main() -> int:
    quadrants = importlib.import_module("quadrants")
    quadrants.init(arch=quadrants.cpu, offline_cache=False, src_ll_cache=False)

    print(f"{SIZES} convolutions from cold, over an oracle's time; the median of {ROUNDS} rounds")
    rounds = [run_from_cold(quadrants, seed) for seed in range(ROUNDS)]
    ratios = {name: statistics.median(each[name] for each in rounds) for name in rounds[0]}
    own = ratios.pop("kpick")
    show("kpick", own, "x", min(1.15, *ratios.values()))
    for name, ratio in ratios.items():
        show(name, ratio, "x")

    print("What a locked-in call on two arrays adds")
    pair = (nothing, slow)
    show("kpick", added_ns(by_kpick(pair)), "ns", 150)
    show("kpick, with shape=", added_ns(by_kpick(pair, shape=lambda a, v: (a.size, v.size))), "ns")
    show("Quadrants", added_ns(by_quadrants(quadrants, pair, repeat_after_count=0)), "ns")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
