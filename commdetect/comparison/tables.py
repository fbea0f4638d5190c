"""A comparison as tables of text and sentences, which every output format shares."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ..base.errors import first_few
from .statistics import (
    ALPHA,
    MIN_DATASETS,
    MIN_METHODS,
    MIN_PAIRS,
    friedman,
    mean_ranks,
    mean_scores,
    metrics_of,
    paired_tests,
    pooled,
    ranks_by_dataset,
    reference_of,
    summary,
)

NOTHING = "–"
_MAX_NAMED = 4


def summary_table(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each data set and method, with mean ± sd over seeds and generated graphs.

    Parameters
    ----------
    frame
        The table that :func:`commdetect.compare` returned.
    """
    metrics = metrics_of(frame)
    return pd.DataFrame(
        {
            "data set": str(dataset),
            "method": str(method),
            "k given": "yes" if row["k_given"] else "no" if row["takes_k"] else "cannot",
            **{name: _with_spread(row[name], row[f"{name}_sd"]) for name in metrics},
            "communities": _number(row["n_communities"], ",.1f").removesuffix(".0"),
            "time (s)": _number(row["time_s"], ",.3f" if row["time_s"] < 10 else ",.1f"),
            "memory (MB)": _number(row["peak_memory_mb"], ",.1f"),
            "ok": f"{row['ok']} of {row['runs']}",
        }
        for (dataset, method), row in summary(pooled(frame)).to_dict("index").items()
    )


def best_cells(frame: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Mark in the summary or rank table the best value of each metric, on each data set.

    Values that are equal as printed are all marked. A value that is the only one is not.
    """
    marks = pd.DataFrame(False, table.index, table.columns)
    on_datasets = "data set" in table
    for name, higher in metrics_of(frame).items():
        if name in table:
            values = pd.to_numeric(table[name].str.partition(" ")[0], errors="coerce")
            rivals = values.groupby(table["data set"] if on_datasets else lambda _: 0)
            best = rivals.transform("max" if higher and on_datasets else "min")
            marks[name] = (values == best) & (rivals.transform("count") > 1)
    return marks


def rank_table(frame: pd.DataFrame) -> pd.DataFrame:
    """Return each method's mean rank by each metric; empty unless there are several methods.

    Parameters
    ----------
    frame
        The table that :func:`commdetect.compare` returned.
    """
    ranks = mean_ranks(frame)
    return ranks.map(_number, layout=".2f").reset_index() if len(ranks) > 1 else pd.DataFrame()


def wilcoxon_table(frame: pd.DataFrame) -> tuple[str, pd.DataFrame]:
    """Return a title and the paired tests by the main metric; empty with too few data sets."""
    metric = next(iter(metrics_of(frame)), None)
    if metric is None or len(mean_scores(frame, metric)) < MIN_PAIRS:
        return "", pd.DataFrame()
    tests, reference = paired_tests(frame, metric=metric), reference_of(frame)
    table = {
        "method": tests["method"].map(str),
        **{name: tests[name].map(str) for name in ("pairs", "wins", "losses")},
        "advantage": tests["advantage"].map(lambda gain: _number(gain, "+z.3f")),
        "p (Holm)": tests["p_value"].map(lambda p: _number(p, ".2g")),
    }
    return f"Wilcoxon tests of {reference} against each other, by {metric}", pd.DataFrame(table)


def failure_table(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each way in which a method failed on a data set.

    Parameters
    ----------
    frame
        The table that :func:`commdetect.compare` returned.
    """
    failed = pooled(frame)[frame["status"] != "ok"]
    failed = failed.astype({"reason": object}).fillna({"reason": ""})
    counts = failed.groupby(["dataset", "method", "status", "reason"], sort=False).size()
    table = counts.reset_index(name="runs").rename(columns={"dataset": "data set"})
    return table[["data set", "method", "status", "runs", "reason"]].astype(str)


def remarks(frame: pd.DataFrame) -> list[str]:
    """Return remarks on the Friedman test, on which methods were given k, and on their notes.

    Parameters
    ----------
    frame
        The table that :func:`commdetect.compare` returned.
    """
    return [*_on_significance(frame), *_on_information(frame), *_on_notes(frame)]


def _on_significance(frame: pd.DataFrame) -> Iterator[str]:
    if frame["method"].nunique() < 2:
        return
    tests = {name: test for name in metrics_of(frame) if (test := friedman(frame, name))}
    for name, test in tests.items():
        verdict = "The methods cannot be told apart."
        if test.p_value < ALPHA:
            verdict = (
                f"Mean ranks more than {test.critical_difference:.2f} apart differ (Nemenyi, 5%)."
            )
        yield (
            f"Friedman test of {name} on {test.n_datasets} data sets: chi-squared = "
            f"{test.statistic:.2f}, p = {test.p_value:.2g}. {verdict}"
        )
    if not tests:
        yield f"A Friedman test needs {MIN_DATASETS} data sets and {MIN_METHODS} methods."
    scores = {name: mean_scores(frame, name) for name in metrics_of(frame)}
    total = frame["dataset"].nunique()
    if partial := [f"{name} {len(table)}" for name, table in scores.items() if len(table) < total]:
        yield f"Of the {total} data sets, each metric ranks those it scores: {', '.join(partial)}."
    gaps: dict[str, list[str]] = {}
    for name, table in scores.items():
        ranked = ranks_by_dataset(frame, name)
        left_out = [
            *table.columns.difference(ranked.columns),
            *table.index.difference(ranked.index),
        ]
        if left_out:
            gaps.setdefault(_listed(left_out), []).append(name)
    for left, names in gaps.items():
        yield f"Some scores are missing, so ranks by {', '.join(names)} leave out {left}."


def _on_information(frame: pd.DataFrame) -> Iterator[str]:
    if not frame["k_given"].any():
        yield "No method was given the number of communities, k."
        return
    told_there = frame.groupby("dataset")["k_given"].transform("any")
    untold = frame.loc[told_there & ~frame["k_given"], "method"].unique()
    if len(untold):
        yield f"Others were given the number of communities, k, but not {_listed(untold)}."


def _on_notes(frame: pd.DataFrame) -> Iterator[str]:
    noted = frame[frame["notes"].notna() & (frame["notes"] != "")]
    methods: dict[tuple[str, str], list[str]] = {}
    for (method, note), runs in noted.groupby(["method", "notes"], sort=False):
        methods.setdefault((note, _listed(runs["dataset"].unique())), []).append(method)
    for (note, datasets), names in methods.items():
        yield f"{_listed(names)} on {datasets}: {note}"


def printable(text: object) -> str:
    """Return the text on one line, with a space for each control character."""
    return "".join(sign if sign.isprintable() else " " for sign in str(text))


def _listed(names: Any) -> str:
    return first_few(names, _MAX_NAMED)


def _with_spread(mean: float, sd: float) -> str:
    return _number(mean, "z.3f") + ("" if pd.isna(sd) else f" ± {sd:.3f}")


def _number(value: float, layout: str) -> str:
    return NOTHING if pd.isna(value) else format(value, layout)
