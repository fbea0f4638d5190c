"""``commdetect report`` and ``commdetect export``: a saved result as other files."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from ..base.errors import OptionError
from .common import (
    ConfidenceOption,
    LevelOption,
    Outputs,
    SavedArgument,
    check_outputs,
    load_result,
    say,
)


def report(
    result: Annotated[Path, typer.Argument(help="A file from --save or result.save.")],
    out: Annotated[
        Path | None,
        typer.Option(
            "--out",
            "-o",
            "--report",
            metavar="FILE",
            help="The page; by default RESULT's name with .html.",
        ),
    ] = None,
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The page's title; by default RESULT's name.")
    ] = None,
    level: LevelOption = None,
    confidence: ConfidenceOption = True,
) -> None:
    """Write a saved result or timeline as one self-contained HTML page."""
    from ..files.storage import load

    loaded = load(result)
    page = out or result.with_suffix(".html")
    check_outputs([page], [result])

    from ..reporting import write_report, write_timeline_report
    from ..results.timeline import Timeline

    if not isinstance(loaded, Timeline):
        chosen = loaded if level is None else loaded.at_level(level)
        write_report(chosen, page, title=title or result.stem, confidence=confidence)
    elif level is None:
        write_timeline_report(loaded, page, title=title or result.stem)
    else:
        raise OptionError("A timeline's report shows the recommended level. Leave --level out.")
    say(f"Wrote {page}")


def export(result: SavedArgument, outputs: Outputs, level: LevelOption = None) -> None:
    """Write a saved result for other programs, or save it again at the level that you choose.

    Try: commdetect export karate.result --level 1 --out karate.csv
    """
    outputs.check(result)
    outputs.deliver(load_result(result), level, source=Path(result).stem)
