"""Seeded, made-up evidence in format 1, whose right answers are known."""

import random
from typing import Any

Json = dict[str, Any]

CLEAN, STALLED, IMPOSSIBLE = 1, 2, 3
SEED = "0" * 16


def race(times: list[float], rounds: int, seed: int) -> list[list[Any]]:
    """A round of warmups, then `rounds` more. The second sample of each of those is stalled."""
    noise = random.Random(seed)
    rows: list[list[Any]] = []
    for number in range(rounds + 1):
        for place, entrant in enumerate(noise.sample(range(len(times)), len(times))):
            stall = round(times[entrant] * noise.uniform(1, 4)) if number and place == 1 else 0
            cost = times[entrant] * noise.uniform(1, 1.03) * (1 if number else 1.6)
            quality = STALLED if stall else CLEAN
            rows.append([entrant, round(cost) + stall, stall, 1, quality, int(number == 0)])
    return rows


def decision(
    op: str, shape: list[int], times: dict[str, float], rounds: int = 2, **more: Any
) -> Json:
    """The least time wins, and those within 2% tie. With no rounds it came from the cache."""
    names = sorted(times, key=lambda name: times[name])
    costs = [times[name] for name in names]
    states = ["winner"] + ["tied" if cost < 1.02 * costs[0] else "slower" for cost in costs[1:]]
    impls = [
        {
            "name": name,
            "state": state,
            "reason": f"{name} is {state}",
            "estimate_ns": cost,
            "samples": rounds,
        }
        for name, state, cost in zip(names, states, costs, strict=True)
    ]
    told = rounds > 0 and {
        "rules": {
            "seed": SEED,
            "fallback": 0,
            "incumbent": 0,
            "active_trials": 0,
            "warmup_trials": 0,
            "max_trials": 0,
        },
        "entrants": [{"impl": name, "state": "racing"} for name in names],
        "verdict": "clear",
        "rows": race(costs, rounds, sum(shape)),
        "digest": SEED,
    }
    counts = dict.fromkeys(("failure_code", "trials", "disturbed", "impossible", "declines"), 0)
    return {
        "op": op,
        "shape": shape,
        "bucket": shape,
        "arch": "cpu",
        "device": "a made-up CPU",
        "clock": "wall",
        "winner": names[0],
        "verdict": "tie" if "tied" in states else "clear",
        "source": "raced" if told else "cached",
        "estimate_ns": costs[0],
        "margin": costs[1] / costs[0] if costs[1:] else 0,
        "impls": [impl | counts for impl in impls],
        "validity": {"verified": True},
        "warnings": [],
        "race": told or None,
    } | more


def prediction(op: str, shape: list[int], times: dict[str, float], **more: Any) -> Json:
    made = decision(op, shape, times, 0)
    for impl in made["impls"]:
        impl |= {"state": "untried", "reason": "no race", "predicted_ns": impl.pop("estimate_ns")}
    unraced = {"winner": None, "verdict": "undecided", "estimate_ns": None, "margin": None}
    return made | unraced | {"source": "predicted", "prediction": made["winner"]} | more


def evidence(decisions: list[Json], **more: Any) -> Json:
    environment = {"cpu": "a made-up CPU", "cpus": 8, "governor": None}
    head = {"kpick_evidence": 1, "version": "0.0.0", "environment": environment}
    return head | {"decisions": decisions} | more


def share(op: str, part: float) -> Json:
    return {
        "op": op,
        "time_ns": 1e6 * part,
        "share": part,
        "gain_if_twice_as_fast": 1 / (1 - part / 2),
        "gain_limit": 1 / (1 - part),
    }


def five_shapes() -> Json:
    """`threads` costs 5 us to start, and overtakes `loop` between 1,000 and 10,000."""
    sizes = [10, 100, 1000, 10_000, 100_000]
    fills = [decision("fill", [n], {"loop": 2.0 * n, "threads": 5000 + n / 4}, 4) for n in sizes]
    fills[2]["warnings"] = [{"kind": "drift", "text": "the clock speed drifted by 12%"}]
    fills[2]["validity"] = {"flops_per_s": 2.5e9, "disturbed_share": 0, "load": None}
    fills[2]["race"]["rows"].append([0, None, 0, 1, IMPOSSIBLE, 0])
    lone = decision("init", [], {"only": 70.0}, 0)
    return evidence([*fills, lone], shares=[share("fill", 0.75), share("init", 0.25)])


def five_thousand_shapes() -> Json:
    """`skinny` wins where m is under 17, and `packed` from there on."""
    decisions = []
    for m in range(1, 51):
        for n in (16 << i for i in range(10)):
            for k in (16 << i for i in range(10)):
                work = n * k / 8
                times = {
                    "skinny": work * m,
                    "packed": work * (8.25 + m / 2),
                    "reference": work * m * 9,
                }
                decisions.append(decision("gemm", [m, n, k], times, 1, flops=2 * m * n * k))
    return evidence(decisions)


def live_run(shapes: int) -> Json:
    """`row` is fastest up to m = 40. Only m = 1, 10 and 100 have raced."""
    return evidence(
        [
            (decision if m in (1, 10, 100) else prediction)(
                "gemm", [m, 8], {"row": 200.0 * m, "packed": 4050 + 100.0 * m}, shape_names="m, <n>"
            )
            for m in range(1, shapes + 1)
        ]
    )


def many_impls(count: int = 256, shapes: int = 20) -> Json:
    """Size n is won by `tile-n`."""
    return evidence(
        [
            decision(
                "tiled", [n], {f"tile-{i}": 1000 * n * (1 + abs(i - n) / 9) for i in range(count)}
            )
            for n in range(1, shapes + 1)
        ]
    )


def stress_run() -> Json:
    runs = [decision("stress", [], {"fast": 5e4, "slow": 5e5}, label=f"run {i}") for i in range(3)]
    runs.append(decision("stress", [], {"slow": 4e4, "fast": 5e4}, label="run 17", wrong_pick=True))
    cpu = {
        "arch": "cpu",
        "available": True,
        "device": "a made-up CPU",
        "holds": False,
        "runs": 2000,
        "kpick": {"wrong": 1, "verdicts": {"clear": 1990, "tie": 0, "provisional": 10}},
        "one_timed_call_model": {"wrong": 13},
        "evidence": {"checked_trials": 30_000, "stalled_trials": 1500},
    }
    cuda = {"arch": "cuda", "available": False, "reason": "no driver"}
    return evidence(runs, stress={"settings": {"workers": 4}, "archs": [cpu, cuda]})
