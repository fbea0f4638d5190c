"""Means, ranks and the Friedman test, from the table that :func:`compare` returns."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..base.errors import OptionError, suggest
from ..plugin.registry import components

PAIR = ["dataset", "method"]
MEASURES = ("n_communities", "time_s", "peak_memory_mb")
ALPHA = 0.05
# With fewer, the chi-squared approximation of the Friedman statistic is poor.
LEAST_DATASETS, LEAST_METHODS = 5, 3


class Friedman(NamedTuple):
    """The Friedman test of whether the methods' mean ranks differ."""

    statistic: float
    p_value: float
    n_datasets: int
    critical_difference: float
    """Two mean ranks further apart than this differ at the 5% level, by Nemenyi's test."""


def metrics_of(frame: pd.DataFrame) -> dict[str, bool]:
    """Return the metrics that have values, main one first, and whether higher is better.

    Parameters
    ----------
    frame
        The table that :func:`commdetect.compare` returned.
    """
    return {name: higher for name, higher in _columns(frame).items() if frame[name].notna().any()}


def choose_metric(frame: pd.DataFrame, metric: str | None) -> str | None:
    """Return the metric, by default the main one; None if it has no values."""
    if metric is not None and metric not in _columns(frame):
        raise OptionError(f"The table has no metric {metric!r}. {suggest(metric, _columns(frame))}")
    return next((name for name in metrics_of(frame) if metric in (None, name)), None)


def summary(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each data set and method, with statistics of the runs that succeeded.

    The columns are ``runs``, ``ok``, ``k_given``, ``takes_k``, and for each metric and measure
    its mean, under its own name, and its sample standard deviation, as ``ami_sd``.

    Parameters
    ----------
    frame
        The table that :func:`commdetect.compare` returned.
    """
    columns = [*metrics_of(frame), *MEASURES]
    ok = frame["status"] == "ok"
    kept = frame.assign(ok=ok, **{name: frame[name].where(ok) for name in columns})
    statistics = {"runs": ("ok", "size"), "ok": ("ok", "sum")}
    statistics |= {name: (name, "all") for name in ("k_given", "takes_k")}
    for name in columns:
        statistics |= {name: (name, "mean"), f"{name}_sd": (name, "std")}
    return kept.groupby(PAIR, sort=False).agg(**statistics)


def mean_scores(frame: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Return data sets × methods, without the data sets on which no method has a score."""
    means = frame.groupby(PAIR, sort=False)[metric].mean().unstack()
    ordered = means.reindex(index=frame["dataset"].unique(), columns=frame["method"].unique())
    return ordered.dropna(how="all")


def ranks_by_dataset(frame: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Return data sets × methods; 1 is best, ties share a rank, and no score ranks last."""
    scores = mean_scores(frame, metric).round(10)  # Rounding error must not break a tie.
    return scores.rank(axis=1, ascending=not _columns(frame)[metric], na_option="bottom")


def swept_options(frame: pd.DataFrame) -> list[str]:
    """Return the columns of the options that took several numbers, those of data sets first."""
    options = [name for name in frame if str(name).startswith(("dataset__", "method__"))]
    numeric = frame[options].select_dtypes("number")
    return sorted(x for x in numeric if x != "dataset__seed" and numeric[x].nunique() > 1)


def mean_ranks(frame: pd.DataFrame) -> pd.DataFrame:
    """Return methods × metrics: the rank among the methods, averaged over data sets, best first.

    Parameters
    ----------
    frame
        The table that :func:`commdetect.compare` returned.
    """
    ranks = pd.DataFrame({name: ranks_by_dataset(frame, name).mean() for name in metrics_of(frame)})
    return ranks.sort_values(list(ranks.columns), kind="stable").rename_axis("method")


def friedman(frame: pd.DataFrame, metric: str | None = None) -> Friedman | None:
    """Test the ranks by one metric. Return None with under 5 data sets or 3 methods.

    Parameters
    ----------
    frame
        The table that :func:`commdetect.compare` returned.
    metric
        The name of a score. By default the main one.
    """
    if (metric := choose_metric(frame, metric)) is None:
        return None
    ranks = ranks_by_dataset(frame, metric).to_numpy()
    n, k = ranks.shape
    if n < LEAST_DATASETS or k < LEAST_METHODS:
        return None
    from scipy import stats

    statistic, p_value = stats.friedmanchisquare(*ranks.T) if np.ptp(ranks) else (0.0, 1.0)
    difference = stats.studentized_range.ppf(1 - ALPHA, k, np.inf) * np.sqrt(k * (k + 1) / (12 * n))
    return Friedman(float(statistic), float(p_value), n, float(difference))


def _columns(frame: pd.DataFrame) -> dict[str, bool]:
    needed = (*PAIR, "status", "k_given", "takes_k", *MEASURES)
    if lacking := [name for name in needed if name not in getattr(frame, "columns", ())]:
        raise OptionError(
            f"There is no column {lacking[0]!r}. Pass the table that compare returned."
        )
    # A table that was read back from CSV has lost its attrs.
    known = {
        name: getattr(c, "higher_is_better", True) for name, c in components("evaluator").items()
    }
    known |= frame.attrs.get("metrics", {})
    return {name: known[name] for name in frame.columns if name in known}
