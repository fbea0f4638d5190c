"""Runs igraph's randomized methods in another process, which is kept for the next call.

igraph has one random generator for a whole process, and no way to read it back. Seeding it in the
user's process would replace any generator that they had set.
"""

from __future__ import annotations

import atexit
import os
import pickle
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any, NamedTuple

import numpy as np

from commdetect import Context, Graph

_SCRIPT = Path(__file__).with_name("igraph_process.py")
# Idle processes by their parent's pid, since a forked child must not use its parent's pipes.
_IDLE: dict[int, list[Popen]] = defaultdict(list)


class Clustering(NamedTuple):
    labels: list[int]
    codelength: float
    """NaN, except from Infomap."""


def seeded(method: str, graph: Graph, context: Context, **options: Any) -> Clustering:
    """Return what igraph's ``community_<method>`` finds. Weights follow ``graph.edges()``."""
    ends = np.column_stack(graph.edges()[:2]).tolist()
    process = _idle_process()
    assert process.stdin is not None
    assert process.stdout is not None
    try:
        pickle.dump((method, graph.n_nodes, ends, context.seed(), options), process.stdin)
        process.stdin.flush()
        answer = pickle.load(process.stdout)
    except BaseException as error:
        _end(process)
        if isinstance(error, EOFError | BrokenPipeError):
            raise RuntimeError("igraph's process ended early.") from error
        raise
    _IDLE[os.getpid()].append(process)
    return Clustering(*answer)


def _idle_process() -> Popen:
    with suppress(IndexError):
        while (process := _IDLE[os.getpid()].pop()).poll() is not None:
            _end(process)
        return process
    return Popen([sys.executable, "-P", _SCRIPT, *map(str, sys.path)], stdin=PIPE, stdout=PIPE)


def _end(process: Popen) -> None:
    with suppress(BrokenPipeError), process:  # Leaving closes the pipes, and waits.
        process.kill()


@atexit.register
def _end_idle() -> None:
    for process in _IDLE.pop(os.getpid(), []):
        _end(process)
