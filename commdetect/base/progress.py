"""A progress bar that appears on a terminal once a run turns out to be long."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Timer

Report = Callable[[str, float, float | None], None]
"""A callback that takes the task's name, the steps finished, and the total steps if known."""

# The bar appears only after this long, so that short runs print nothing.
_QUIET_SECONDS = 1.0
_COMPILING = "Compiling for this machine, which later runs will skip"
# For each open bar, the function that shows or hides its line about compiling.
_SWITCHES: list[Callable[[bool], None]] = []


def silent(task: str, done: float, total: float | None) -> None:
    """Report nothing."""


@contextmanager
def progress_bar(enabled: bool | None = None) -> Iterator[Report]:
    """Yield a reporter that draws on standard error: by default only if that is a terminal."""
    if not (sys.stderr is not None and sys.stderr.isatty() if enabled is None else enabled):
        yield silent
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    shown = bar.add_task("Working", total=None)

    def report(task: str, done: float, total: float | None) -> None:
        # Progress.update cannot reset the total to None, and a full bar would stop its clock.
        bar.tasks[0].total = None if total is None or done >= total else total
        bar.update(shown, description=task, completed=done)

    compiling = bar.add_task(_COMPILING, total=None, visible=False)
    _SWITCHES.append(switch := lambda is_on: bar.update(compiling, visible=is_on))
    appearance = Timer(_QUIET_SECONDS, bar.start)
    appearance.start()
    try:
        yield report
    finally:
        _SWITCHES.remove(switch)
        appearance.cancel()
        appearance.join()
        if bar.live.is_started:
            bar.stop()


@contextmanager
def shown_as_compiling() -> Iterator[None]:
    """Have every open bar say that kernels are being compiled, until the block ends."""
    for switch in (switches := list(_SWITCHES)):
        switch(True)
    try:
        yield
    finally:
        for switch in switches:
            switch(False)
