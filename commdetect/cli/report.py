"""commdetect report: a saved result as one HTML page."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from .common import check_outputs, say


def report(
    result: Annotated[Path, typer.Argument(help="A file from --save or result.save.")],
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", "-o", "--report", metavar="FILE", help="By default RESULT's name with .html."
        ),
    ] = None,
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The data's name. By default RESULT's.")
    ] = None,
) -> None:
    """Write a saved result or timeline as one self-contained HTML page."""
    from ..files.storage import load

    loaded = load(result)
    page = out or result.with_suffix(".html")
    check_outputs([page], [result])

    from ..reporting import write_report, write_timeline_report
    from ..results.timeline import Timeline

    write: Any = write_timeline_report if isinstance(loaded, Timeline) else write_report
    write(loaded, page, title=title or result.stem)
    say(f"Wrote {page}")
