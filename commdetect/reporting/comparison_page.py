"""The report of a comparison of methods."""

from __future__ import annotations

from functools import partial

import pandas as pd

from .. import comparison
from ..base.atomic import FilePath
from ..base.errors import OptionError
from ..base.wording import counted
from ..comparison.statistics import ALPHA, swept_options
from ..comparison.tables import best_cells, wilcoxon_table
from .document import picture, write_page
from .summary import listed

_COLUMNS = ("dataset", "method", "seed", "status")


def write_comparison_report(
    frame: pd.DataFrame, path: FilePath, *, title: str | None = None, command: str | None = None
) -> None:
    """Write one HTML file with the tables and figures of what :func:`commdetect.compare` returned.

    Parameters
    ----------
    frame
        The table that :func:`commdetect.compare` returned.
    path
        The file to write.
    title
        The heading.
    command
        The command line to show among the settings.
    """
    if not isinstance(frame, pd.DataFrame) or frame.empty or not set(_COLUMNS) <= set(frame):
        raise OptionError(
            "A comparison's report needs the table that commdetect.compare returns: a row for each "
            f"run, and the columns {listed(_COLUMNS)}. For one result, use result.report(path)."
        )
    metrics = comparison.metrics_of(frame)
    heading, paired = wilcoxon_table(frame)
    write_page(
        path,
        "comparison.html",
        title=title or "Comparison of methods",
        command=command,
        described=_describe(frame),
        metrics=[
            {"name": name, "verdict": _verdict(frame, name), "figures": _figures(frame, name)}
            for name in metrics
        ],
        lower_is_better=listed(name for name, higher in metrics.items() if not higher),
        remarks=comparison.remarks(frame),
        scores=comparison.summary_table(frame),
        ranks=comparison.rank_table(frame),
        paired=(heading, paired),
        summary=comparison.summary(frame).reset_index(),
        mean_ranks=comparison.mean_ranks(frame).reset_index(),
        tests=None if paired.empty else comparison.paired_tests(frame, metric=next(iter(metrics))),
        best=partial(best_cells, frame),
        failures=comparison.failure_table(frame),
        settings=frame.attrs.get("settings", {}),
    )


def _describe(frame: pd.DataFrame) -> str:
    methods = counted(frame["method"].nunique(), "method")
    datasets = counted(frame["dataset"].nunique(), "data set")
    failed = int((frame["status"] != "ok").sum())
    runs = counted(len(frame), "run") + (f", of which {failed:,} failed" if failed else "")
    return f"{methods} on {datasets}: {runs}"


def _verdict(frame: pd.DataFrame, metric: str) -> str:
    ranks = comparison.mean_ranks(frame)[metric].dropna()
    if len(ranks) < 2:
        return "Only one method can be scored, and so there is no ranking."
    leaders = ranks.index[ranks == ranks.min()]
    lead = f"{listed(leaders)} {'has' if len(leaders) == 1 else 'have'} the best mean rank"
    lead += f", {ranks.min():.2f} among {len(ranks)} methods"
    test = comparison.friedman(frame, metric)
    if test is None:
        return f"By {metric}, there are too few data sets or methods to test for a winner. {lead}."
    close = ranks.index[ranks <= ranks.min() + test.critical_difference]
    if test.p_value >= ALPHA or len(close) == len(ranks):
        return f"By {metric}, the methods cannot be told apart (Friedman p = {test.p_value:.2g})."
    if len(close) > 1:
        return f"By {metric}, {listed(close)} lead, and cannot be told apart. {lead}."
    return f"By {metric}, {lead}, and differs from every other at the 5% level."


def _figures(frame: pd.DataFrame, metric: str) -> dict[str, str]:
    n_methods, n_datasets = frame["method"].nunique(), frame["dataset"].nunique()
    sizes = {
        comparison.score_heatmap: (max(0.6 * n_methods, 3.6), max(0.3 * n_datasets, 2.2)),
        comparison.score_against_time: (3.8, 2.8),
    }
    if swept_options(frame):
        sizes[comparison.score_against_option] = (3.8, 2.8)
    if n_methods > 1:
        sizes[comparison.critical_difference] = (3.6, 0.7 + 0.16 * n_methods)
    return {
        draw.__name__: picture(partial(draw, frame, metric), size) for draw, size in sizes.items()
    }
