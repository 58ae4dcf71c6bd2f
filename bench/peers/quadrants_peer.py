"""Quadrants' perf_dispatch as a peer process (see process.h). The argument is libwork.so."""

import ctypes
import importlib
import importlib.metadata
import os
import sys
from collections.abc import Callable
from time import perf_counter_ns
from typing import Any

Shape = tuple[int, ...]
Impl = Callable[[Shape], None]

SHAPE = (64, 64, 64)


def prototype(shape: Shape) -> None:
    """The dispatcher takes its signature from this, and never calls it."""


def nothing(shape: Shape) -> None:
    pass


def time_calls(function: Impl, calls: int) -> int:
    shape = SHAPE
    start_ns = perf_counter_ns()
    for _ in range(calls):
        function(shape)
    return perf_counter_ns() - start_ns


class Peer:
    def __init__(self, work_library: str) -> None:
        self.quadrants = importlib.import_module("quadrants")
        self.quadrants.init(arch=self.quadrants.cpu, offline_cache=False, src_ll_cache=False)
        self.work = ctypes.CDLL(work_library).peer_work
        self.work.argtypes = [ctypes.c_uint64]
        self.work.restype = None
        # By default it would race again every 300 calls, and so never be locked in.
        self.locked_in = self.dispatcher([nothing, nothing], repeat_after_count=0)
        self.calls_to_decide(self.locked_in)

    def dispatcher(self, impls: list[Impl], **options: int) -> Any:
        made = self.quadrants.perf_dispatch(get_geometry_hash=hash, **options)(prototype)
        for impl in impls:
            made.register(impl)
        return made

    @staticmethod
    def calls_to_decide(dispatcher: Any) -> int:
        # Nothing public tells whether it has decided, which is why the version is pinned.
        winners = dispatcher._fastest_dispatch_impl_by_geometry_hash
        calls = 0
        while not winners:
            dispatcher(SHAPE)
            calls += 1
        return calls

    def calls(self, count: int) -> str:
        return str((time_calls(self.locked_in, count) - time_calls(nothing, count)) / count)

    def race(self, lead_in: int, *iterations: int) -> str:
        work = self.work
        latest_run = -1

        def impl_at(index: int) -> Impl:
            def impl(shape: Shape) -> None:
                nonlocal latest_run
                latest_run = index
                work(iterations[index])

            return impl

        dispatcher = self.dispatcher([impl_at(index) for index in range(len(iterations))])
        work(lead_in)
        start_ns = perf_counter_ns()
        calls = self.calls_to_decide(dispatcher)
        spent_ns = perf_counter_ns() - start_ns
        dispatcher(SHAPE)
        return f"{latest_run} {spent_ns} {calls}"


def main() -> None:
    # Quadrants prints banners, which must not pass for answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    peer = Peer(sys.argv[1])
    verbs: dict[str, Callable[..., str]] = {"calls": peer.calls, "race": peer.race}
    version = importlib.metadata.version("quadrants")
    print(f"{version}, on Python {sys.version.split()[0]}", file=answers)
    for request in sys.stdin:
        verb, *numbers = request.split()
        print(verbs[verb](*map(int, numbers)), file=answers)


if __name__ == "__main__":
    main()
