import os
import subprocess
import sys
import threading
import time
import warnings

import psutil
import pytest

from commdetect import GraphError, OptionError, PluginError
from commdetect.execution import Job, execute, map_tasks, measured


def outcomes(function, items, **settings):
    found = dict(execute([Job(function, None, items)], n_jobs=1, **settings))
    return [found[position] for position in range(len(items))]


def test_values_keep_their_order_and_each_worker_gets_the_data_once(tmp_path):
    log = tmp_path / "log"

    def arrive():
        with log.open("a") as lines:
            lines.write(f"{os.getpid()}\n")
        return 1000

    class Data:
        def __reduce__(self):
            return arrive, ()

    def add(shared, item):
        warnings.warn("Careful", RuntimeWarning, stacklevel=1)
        return shared + item

    with pytest.warns(RuntimeWarning, match="Careful") as warned:
        assert map_tasks(add, Data(), range(300), n_jobs=2) == list(range(1000, 1300))
    workers = log.read_text().split()
    assert len(warned) == 1
    assert len(workers) == len(set(workers)) == 2
    assert not any(psutil.pid_exists(int(worker)) for worker in workers)


def test_the_first_failure_keeps_its_class_and_ends_the_rest():
    def task(shared, item):
        if item:
            time.sleep(600)
        raise GraphError("No edges.")

    with pytest.raises(GraphError, match="No edges"):
        map_tasks(task, None, range(4), n_jobs=2)


def test_no_failure_harms_the_next_task():
    def task(shared, item):
        with measured():
            if item == "raise":
                raise KeyError("k")
            if item == "exit":
                sys.exit(2)
            if item == "crash":
                os.kill(os.getpid(), 9)
            if item == "hang":
                sum(range(10**15))  # It holds the interpreter's lock throughout.
            print("Chatter must not reach the pipe.")
            return sys.stdin.read() or item

    found = outcomes(task, ["raise", "exit", "crash", "hang", "fine"], timeout=0.5)
    assert [outcome.status for outcome in found] == ["error", "error", "crashed", "timeout", "ok"]
    assert all(isinstance(outcome.error, PluginError) for outcome in found[:-1])
    reasons = ["KeyError: 'k'", "SystemExit: 2", "signal 9", "timeout of 0.5 s"]
    assert all(text in str(outcome.error) for text, outcome in zip(reasons, found, strict=False))
    assert found[-1].value == "fine"


def test_warming_up_and_compilation_count_for_neither_time_nor_memory(tmp_path, monkeypatch):
    (tmp_path / "ponderous.py").write_text("import time; time.sleep(1.2); kept = b'x' * 90_000_000")
    monkeypatch.syspath_prepend(tmp_path)

    def task(shared, item):
        with measured(warm_up=True):
            import ponderous  # noqa: F401
        with measured():
            if item == "set up":
                import numba
                from numba.extending import overload

                def slow_to_compile():
                    pass

                @overload(slow_to_compile)
                def implementation():
                    time.sleep(1.2)
                    return lambda: 1

                return numba.njit(lambda: slow_to_compile())()
            held = b"x" * item
            time.sleep(0.3)
            del held
            return None

    set_up, large, small = outcomes(task, ["set up", 60_000_000, 0], timeout=1.1)
    assert (set_up.status, set_up.value) == ("ok", 1)
    assert set_up.peak_bytes < 20e6
    assert large.peak_bytes == pytest.approx(60e6, rel=0.1)
    assert small.peak_bytes < 5e6
    assert small.seconds >= 0.3


def test_a_warm_up_that_hangs_is_stopped(monkeypatch):
    monkeypatch.setattr("commdetect.execution.worker._WARM_UP_SECONDS", 0.1)

    def task(shared, item):
        with measured(warm_up=True):
            time.sleep(600)

    assert outcomes(task, [0], timeout=0.1)[0].status == "timeout"


def test_work_that_cannot_travel_is_refused():
    with pytest.raises(OptionError, match=r"Cannot send.*lock"):
        map_tasks(max, threading.Lock(), [1], n_jobs=2)


def test_a_script_needs_no_main_guard_and_its_components_reach_the_workers(tmp_path):
    (tmp_path / "script.py").write_text("""
from __future__ import annotations
from typing import Literal
import numpy as np
import commdetect
from commdetect.execution import map_tasks

@commdetect.register
class Stripes(commdetect.Method):
    name = "stripes"
    count: Literal[2, 3] = 2

    def run(self, data, context):
        return commdetect.Factors.from_labels(np.arange(data.n_nodes) % self.count)

def task(graph, count):
    return commdetect.detect(graph, "stripes", count=count).best.n_communities

print(map_tasks(task, np.ones((6, 6)), [2, 3], n_jobs=2))
""")
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[2, 3]\n", "")
