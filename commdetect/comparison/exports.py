"""A comparison as plain text, CSV, Markdown or LaTeX. Labels stay text in each."""

from __future__ import annotations

import re
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

import pandas as pd
from rich.cells import cell_len

from ..base.atomic import FilePath, replacing
from ..base.errors import FileError, OptionError
from ..base.wording import counted
from ..files.tables import csv_text
from .latex import escaped, paper_table
from .statistics import choose_metric, metrics_of, reference_of
from .tables import (
    NOTHING,
    best_cells,
    failure_table,
    printable,
    rank_table,
    remarks,
    summary_table,
    wilcoxon_table,
)

_WORDS = ("data set", "method", "k given", "status", "reason")
"""The columns that are aligned to the left."""


def export(frame: pd.DataFrame, path: FilePath) -> None:
    """Write every run as .csv, or the summary as .md or .tex.

    Parameters
    ----------
    frame
        The table that :func:`commdetect.compare` returned.
    path
        The file to write. Its suffix chooses the format.
    """
    write_text(writer_for(path)(frame), path)


def write_text(text: str, path: FilePath) -> None:
    with replacing(path) as draft:
        draft.write_text(text, "utf-8", errors="backslashreplace", newline="")


def writer_for(path: FilePath) -> Callable[[pd.DataFrame], str]:
    writers = {".csv": _to_csv, ".md": to_markdown, ".tex": to_latex}
    if (suffix := Path(path).suffix.lower()) not in writers:
        raise FileError(f"Cannot tell the format of {path}. End its name with .csv, .md or .tex.")
    return writers[suffix]


def to_text(frame: pd.DataFrame) -> str:
    """Return the summary, the mean ranks, the failures and the remarks, for a terminal.

    Parameters
    ----------
    frame
        The table that :func:`commdetect.compare` returned.
    """
    lines = []
    table = summary_table(frame)
    best = best_cells(frame, table)
    starred = table.mask(best, "*" + table)
    for dataset, scores in starred.groupby("data set", sort=False):
        filled = scores.loc[:, (scores != NOTHING).any()]
        lines += [printable(dataset), *_folded(filled.drop(columns="data set"))]
    if best.any(axis=None):
        lines += ["* marks the best score on a data set.", ""]
    if not (ranks := rank_table(frame)).empty:
        lines += ["Mean ranks (1 is best)", *_folded(ranks)]
    title, tests = wilcoxon_table(frame)
    if not tests.empty:
        lines += [printable(title), *_folded(tests)]
    if failures := failure_table(frame).to_numpy().tolist():
        layout = "  {1} on {0} ({2} × {3}): {4}"
        lines += ["Failures", *(printable(layout.format(*row)) for row in failures), ""]
    lines += map(printable, remarks(frame))
    if reused := frame.attrs.get("reused"):
        lines.append(f"{counted(reused, 'run')} came from the output folder.")
    return "\n".join(lines)


def to_markdown(frame: pd.DataFrame) -> str:
    """Return the summary, the mean ranks, the failures and the remarks.

    Parameters
    ----------
    frame
        The table that :func:`commdetect.compare` returned.
    """
    lines = []
    for title, table in _sections(frame):
        header, *rows = (
            " | ".join(row) for row in _aligned(_marked(frame, table, _markdown, "**{}**"))
        )
        rule = " | ".join(":--" if name in _WORDS else "--:" for name in table.columns)
        lines += [
            f"### {_markdown(title)}",
            "",
            *(f"| {row} |" for row in (header, rule, *rows)),
            "",
        ]
    return "\n".join([*lines, *(f"- {_markdown(remark)}" for remark in remarks(frame)), ""])


def to_latex(
    frame: pd.DataFrame,
    metric: str | None = None,
    *,
    layout: Literal["summary", "paper"] = "summary",
    against: str | None = None,
) -> str:
    """Return LaTeX tables, which need booktabs.

    Parameters
    ----------
    frame
        The table that :func:`commdetect.compare` returned.
    metric
        The name of a score. By default the summary has all, and a paper's table the main one.
    layout
        "summary" gives a tabular each for the scores, the mean ranks and the tests. "paper" gives
        methods by data sets, pooled over seeds and generated graphs, with the best in bold,
        significant differences marked, and a caption.
    against
        The label of the method that the others are tested against, as in :func:`paired_tests`.
    """
    if layout not in ("summary", "paper"):
        raise OptionError(f"layout={layout!r} must be 'summary' or 'paper'.")
    chosen = choose_metric(frame, metric)
    frame = frame.drop(columns=[x for x in metrics_of(frame) if metric not in (None, x)])
    frame.attrs["against"] = reference_of(frame, against)
    if layout == "paper":
        return paper_table(frame, chosen)
    lines = []
    for title, table in _sections(frame):
        if "reason" in table:
            continue
        header, *rows = (
            " & ".join(row) + r" \\"
            for row in _aligned(_marked(frame, table, escaped, r"\textbf{{{}}}"))
        )
        columns = "".join("l" if name in _WORDS else "r" for name in table.columns)
        lines += [f"% {printable(title)}", rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header]
        lines += [r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", ""]
    return "\n".join([*lines, *(f"% {printable(remark)}" for remark in remarks(frame)), ""])


def _to_csv(frame: pd.DataFrame) -> str:
    metrics_of(frame)  # Raises unless this is a table from compare.
    return csv_text(frame.drop(columns="result", errors="ignore"))


def _sections(frame: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    sections = {
        "Scores (mean ± sd over seeds)": summary_table(frame),
        "Mean ranks (1 is best)": rank_table(frame),
        **dict([wilcoxon_table(frame)]),
        "Failures": failure_table(frame),
    }
    return ((title, table) for title, table in sections.items() if not table.empty)


def _marked(
    frame: pd.DataFrame, table: pd.DataFrame, escape: Callable[[object], str], bold: str
) -> pd.DataFrame:
    """Return the table with its text escaped, and its best values in bold."""
    cells = table.map(escape)
    return cells.mask(best_cells(frame, table), cells.map(bold.format)).rename(columns=escape)


def _aligned(table: pd.DataFrame) -> list[tuple[str, ...]]:
    """Return the header and the rows, with the cells of a column padded to one width."""
    columns = []
    for name, values in table.items():
        cells = [printable(cell) for cell in (name, *values)]
        width = max(map(cell_len, cells))
        pads = ((cell, " " * (width - cell_len(cell))) for cell in cells)
        columns.append([cell + pad if name in _WORDS else pad + cell for cell, pad in pads])
    return list(zip(*columns, strict=True))


def _folded(table: pd.DataFrame) -> Iterator[str]:
    """Yield the table's lines, wrapping columns that do not fit and repeating the first column."""
    width = shutil.get_terminal_size((sys.maxsize, 1)).columns
    first, *columns = zip(*_aligned(table), strict=True)
    while columns:
        block = [first, columns.pop(0)]
        while columns and sum(2 + len(column[0]) for column in (*block, columns[0])) <= width:
            block.append(columns.pop(0))
        yield from (f"  {'  '.join(row)}".rstrip() for row in zip(*block, strict=True))
        yield ""


def _markdown(text: object) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~#]", r"\\\g<0>", printable(text))
