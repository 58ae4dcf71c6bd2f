"""Kernel Tuner, in its simulation mode, as a peer process (see process.h).

The arguments are the spaces' files. A request is a strategy, how many seeds, and counts of points.
The answer is the mean score at each count, from one run to the largest.
"""

import csv
import importlib
import importlib.metadata
import json
import lzma
import os
import random
import sys
import tempfile
import warnings
from pathlib import Path
from statistics import fmean

Point = tuple[int, ...]


class Space:
    def __init__(self, path: str, cache: Path) -> None:
        with lzma.open(path, "rt") as lines:
            header, *rows = filter(None, csv.reader(lines))
        self.names = header[:-1]
        self.times = {tuple(map(int, row[:-1])): float(row[-1] or "inf") for row in rows}
        self.values = {
            name: sorted({point[i] for point in self.times}) for i, name in enumerate(self.names)
        }
        self.cache = cache
        results = {",".join(map(str, point)): self.result(point) for point in self.times}
        heading = {"device_name": "table", "kernel_name": "k", "tune_params_keys": self.names}
        cache.write_text(json.dumps({**heading, "tune_params": self.values, "cache": results}))

    def result(self, point: Point) -> dict[str, object]:
        time = self.times[point]
        costs = dict.fromkeys(["compile_time", "verification_time", "benchmark_time"], 0)
        return {
            **dict(zip(self.names, point, strict=True)),
            **costs,
            "time": time if time < float("inf") else "RuntimeFailedConfig",
        }

    def scores(self, strategy: str, seed: int, counts: list[int]) -> list[float]:
        random.seed(seed)
        importlib.import_module("numpy").random.seed(seed)
        names, times = self.names, self.times

        def allows(*values: int | dict[str, int]) -> bool:
            first = values[0]
            return (
                tuple(first[name] for name in names) if isinstance(first, dict) else values
            ) in times

        results, _ = importlib.import_module("kernel_tuner").tune_kernel(
            "k",
            "__global__ void k() {}",
            1,
            [],
            self.values,
            restrictions=allows,
            strategy=strategy,
            strategy_options={"max_fevals": max(counts)},
            cache=str(self.cache),
            simulation_mode=True,
            quiet=True,
        )
        points = (tuple(result[name] for name in names) for result in results if result)
        tried = [times[point] for point in dict.fromkeys(points) if point in times]
        best = min(times.values())
        return [best / min(tried[:count]) for count in counts]


def main() -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        spaces = [Space(path, Path(folder, f"{i}.json")) for i, path in enumerate(sys.argv[1:])]
        version = importlib.metadata.version("kernel_tuner")
        print(f"{version}, on Python {sys.version.split()[0]}", file=answers)
        for request in sys.stdin:
            strategy, *numbers = request.split()
            seeds, *counts = map(int, numbers)
            runs = [each.scores(strategy, seed, counts) for each in spaces for seed in range(seeds)]
            print(*(fmean(column) for column in zip(*runs, strict=True)), file=answers)


if __name__ == "__main__":
    main()
