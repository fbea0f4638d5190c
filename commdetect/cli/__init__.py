"""The ``commdetect`` command. Its modules import numerical libraries only when they run."""

from __future__ import annotations

import atexit
import errno
import gc
import io
import logging
import os
import shlex
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer

from ..base.errors import CommdetectError
from . import (
    compare,
    datasets,
    detect,
    difference,
    evaluate,
    follow_up,
    network,
    plugins,
    report,
    summary,
    track,
    trust,
)
from .common import say, typed_command
from .parsing import add_command

_GC_THRESHOLD = 100_000

app = typer.Typer(add_completion=False, context_settings={"help_option_names": ["-h", "--help"]})
add_command(app, detect.detect)
add_command(app, summary.summary)
add_command(app, trust.levels)
add_command(app, trust.nodes)
add_command(app, follow_up.split)
add_command(app, follow_up.merge)
add_command(app, follow_up.local)
add_command(app, track.track)
add_command(app, track.changes)
add_command(app, compare.compare)
add_command(app, evaluate.evaluate)
add_command(app, network.network)
add_command(app, difference.difference)
add_command(app, report.report)
add_command(app, report.export)
add_command(app, plugins.plugins)
add_command(app, datasets.datasets)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"commdetect {version('commdetect')}")
        raise typer.Exit


@app.callback()
def _commdetect(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find nested, overlapping, soft communities. Try: commdetect detect karate"""


def main(args: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    if args is None:
        _reduce_garbage_collection()
    args = list(sys.argv[1:] if args is None else args) or ["--help"]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    typed_command.set(shlex.join(["commdetect", *args]))
    try:
        with _one_line_messages():
            status = app(args, prog_name="commdetect", standalone_mode=False)
        sys.stdout.flush()
    except CommdetectError as error:
        say(f"Error: {error}")
        status = 1
    except typer.TyperException as error:
        say(f"Error: {error.format_message()}")
        if "extra argument" in error.format_message() and ".parquet" in error.format_message():
            say("To read several Parquet files as one table, name their folder or quote the glob.")
        status = error.exit_code
    except MemoryError:
        from ..base.memory import ON_A_CLUSTER

        say(f"Error: Out of memory. Use fewer ranks, or --method auto. {ON_A_CLUSTER}")
        status = 1
    except KeyboardInterrupt:
        status = 130
    except OSError as error:
        # Files report their own failures, so these come from standard output.
        if error.errno not in (errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        if error.errno != errno.EPIPE:
            say(f"Error: Cannot write the output: {error.strerror}.")
        # Python flushes once more as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    return status or 0


def _reduce_garbage_collection() -> None:
    """Run the garbage collector less. At import and exit it takes a third of a short run."""
    gc.set_threshold(_GC_THRESHOLD)
    atexit.register(gc.freeze)


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def _one_line_messages() -> Iterator[None]:
    """Show warnings, and what the readers found, on standard error."""
    log, handler = logging.getLogger("commdetect"), _StderrHandler()
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
            yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
