"""The interpreter: its pauses, threads, processes and signals; and devices."""

import gc
import os
import re
import sys
import threading
import time
from pathlib import Path

import kpick
import pytest


def test_garbage_collection_is_not_charged(clock):
    class Slow:
        def __del__(self):
            clock.now += 1_000_000

    def collect():
        garbage = Slow()
        garbage.cycle = garbage
        del garbage
        gc.collect(0)

    op = kpick.op(clock.impl("slow", 100_000))
    op.register(clock.impl("fast", 10_000, collect))
    op.tune()
    assert op.winner() == "fast"


def test_asynchronous_work_is_timed_by_the_sync_hook_and_earlier_work_is_not(clock):
    queued = []

    def sync():
        clock.now += sum(queued)
        queued.clear()

    op = kpick.op(clock.impl("slow", 100, lambda: queued.append(100_000)), sync=sync)
    op.register(clock.impl("fast", 1000, lambda: queued.append(10_000)))
    for _ in range(60):
        queued.append(5_000_000)
        op()
    assert op.decision().impls[0].estimate_ns == 11_000
    queued.clear()
    op()
    op()
    assert queued


@pytest.fixture
def busy_thread():
    stop = threading.Event()
    deadline = time.monotonic() + 60

    def spin():
        while not stop.is_set() and time.monotonic() < deadline:
            pass

    interval = sys.getswitchinterval()
    sys.setswitchinterval(0.04)
    thread = threading.Thread(target=spin)
    thread.start()
    yield
    stop.set()
    sys.setswitchinterval(interval)
    thread.join()


def work_for(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass


def test_waiting_for_the_gil_is_not_charged_but_sleeping_is(busy_thread):
    """The GIL has no fake clock, so its turns are made far longer than any machine's noise."""
    kpick.configure(cache="")
    op = kpick.op(lambda: work_for(0.03), name="holds")
    op.register(lambda: time.sleep(0.0001), name="lets go")
    op.register(lambda: time.sleep(0.035), name="sleeps")
    op.tune()
    assert op.winner() == "lets go"
    assert min(each.estimate_ns for each in op.decision().impls[1:]) > 20e6


def test_threads_share_an_op_while_it_changes():
    kpick.configure(cache="")
    op = kpick.op(lambda x: time.sleep(0) or x, check=True)
    wrong = []

    def call(first):
        wrong.extend(x for x in range(first, first + 300) if op(x % 7) != x % 7)

    threads = [threading.Thread(target=call, args=(1000 * each,)) for each in range(4)]
    for thread in threads:
        thread.start()
    for _ in range(10):
        op.register(lambda x: time.sleep(0) or x)
        kpick.report()
        kpick.configure(cache="")
    for thread in threads:
        thread.join()
    assert not wrong


PROCESSES = """
import multiprocessing, sys, kpick

@kpick.op
def square(x):
    return x * x

@square.register
def by_power(x):
    return x ** 2

if __name__ == "__main__":
    square(3)
    for method in ("fork", "spawn"):
        with multiprocessing.get_context(method).Pool(2) as pool:
            assert pool.map(square, list(range(8)) * 100) == [x * x for x in range(8)] * 100
    square.tune(100)
    print(square.decision(100).source)
"""


def test_an_op_crosses_processes_and_the_environment_names_its_cache(run_script, tmp_path):
    cache = str(tmp_path / "cache.jsonl")
    first = run_script(PROCESSES, KPICK_CACHE=cache, KPICK_LOG="info")
    assert first.stdout == "raced\n" and "kpick: square(x=int) {100}" in first.stderr
    assert run_script(PROCESSES, KPICK_CACHE=cache).stdout == "cached\n"


def test_ctrl_c_ends_a_tuning_of_functions_in_c(run_script):
    script = """
import signal, kpick
signal.signal(signal.SIGALRM, signal.default_int_handler)
op = kpick.op(sum, shape=lambda x: (), budget=600)
for _ in range(200):
    op.register(sum)
signal.setitimer(signal.ITIMER_REAL, 0.05)
try:
    op.tune(range(1_000_000))
except KeyboardInterrupt:
    print("interrupted", op.winner(None))
"""
    assert run_script(script).stdout == "interrupted None\n"


def test_the_process_ends_cleanly_while_a_daemon_thread_calls(run_script):
    script = """
import threading, time, kpick
op = kpick.op(lambda n: time.sleep(0))
op.register(lambda n: time.sleep(0))
def call():
    for n in range(10_000_000):
        op(n)
threading.Thread(target=call, daemon=True).start()
time.sleep(0.1)
"""
    assert run_script(script).stderr == ""


DEVICE = """
import ctypes as c, os, kpick
arch = os.environ["ARCH"]
driver = c.CDLL("libcuda.so.1" if arch == "cuda" else "libamdhip64.so.6")
launch = driver.cuLaunchKernel if arch == "cuda" else driver.hipModuleLaunchKernel
def kernel(blocks):
    def run(stream):
        module, function = c.c_void_p(), c.c_void_p()
        prefix = "cu" if arch == "cuda" else "hip"
        getattr(driver, prefix + "ModuleLoadData")(c.byref(module), b"x")
        getattr(driver, prefix + "ModuleGetFunction")(c.byref(function), module, b"k")
        assert launch(function, blocks, 1, 1, 1, 1, 1, 0, c.c_void_p(stream), None, None) == 0
    return run
for options in ({}, {"stream": lambda stream: stream}):
    op = kpick.op(kernel(99), device=arch, shape=lambda stream: (), **options)
    op.register(kernel(9), name="fast")
    op.tune(0)
    op(0)
    print([(each.name, round(each.estimate_ns / 1000)) for each in op.decision(0).impls])
"""


@pytest.mark.parametrize("arch", ["cuda", "hip"])
def test_kernels_are_timed_by_events_on_the_simulated_drivers(run_script, arch):
    folder = os.environ["KPICK_TEST_BUILD"] + "/tests/drivers/simulated"
    done = run_script(DEVICE, ARCH=arch, LD_LIBRARY_PATH=folder)
    assert (done.stdout, done.stderr) == ("[('fast', 10), ('run', 100)]\n" * 2, "")


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manuals_examples_run(run_script, page):
    text = (Path(__file__).parents[2] / page).read_text()
    blocks = re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert run_script("\n".join(blocks)).stdout
