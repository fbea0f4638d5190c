"""Means, ranks and tests, from the table that :func:`compare` returns."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..base.errors import OptionError, suggest
from ..plugin.registry import components

PAIR = ["dataset", "method"]
MEASURES = ("n_communities", "time_s", "peak_memory_mb")
ALPHA = 0.05
# With fewer, the chi-squared approximation of the Friedman statistic is poor.
MIN_DATASETS = 5
MIN_METHODS = 3
MIN_PAIRS = 6
"""With fewer, Wilcoxon's test cannot reach 5%."""


class Friedman(NamedTuple):
    """The Friedman test of whether the methods' mean ranks differ."""

    statistic: float
    p_value: float
    n_datasets: int
    critical_difference: float
    """Two mean ranks further apart than this differ at the 5% level, by Nemenyi's test."""


def metrics_of(frame: pd.DataFrame) -> dict[str, bool]:
    """Return a dict from each metric that has values to whether higher is better.

    The first is the main metric, which the other functions use by default.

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


def choose_method(labels: Sequence[str], method: str | None) -> str:
    """Return the method's label, by default the first."""
    if method is not None and method not in labels:
        raise OptionError(f"No method has the label {method!r}. {suggest(method, labels)}")
    return labels[0] if method is None else method


def reference_of(frame: pd.DataFrame, method: str | None = None) -> str:
    """Return the method that the others are tested against."""
    labels, chosen = frame["method"].unique().tolist(), frame.attrs.get("against")
    return choose_method(labels, chosen if method is None and chosen in labels else method)


def without_option(labels: pd.Series, option: str) -> pd.Series:
    """Take an option out of labels such as "lfr(mixing=0.3, seed=1)"."""
    setting = rf"{re.escape(option)}=[^,()]*"
    pattern = rf"\({setting}\)|(?<=\(){setting}, |, {setting}"
    return labels.map(lambda label: re.sub(pattern, "", str(label)))


def pooled(frame: pd.DataFrame) -> pd.DataFrame:
    """Give one label to the graphs that differ only in their generator's seed."""
    families = without_option(frame["dataset"], "seed")
    has_siblings = frame["dataset"].groupby(families).transform("nunique") > 1
    return frame.assign(dataset=frame["dataset"].mask(has_siblings, families))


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
    """Return data sets × methods, of those that can be ranked. 1 is best; ties share a rank."""
    scores = _complete(mean_scores(frame, metric)).round(10)  # Rounding must not break a tie.
    return scores.rank(axis=1, ascending=not _columns(frame)[metric])


def _complete(scores: pd.DataFrame) -> pd.DataFrame:
    """Return a submatrix without missing scores, since a failed run says nothing about quality.

    Each candidate drops the methods that failed most, and then the data sets on which a remaining
    method failed. The candidate that keeps the most comparisons is returned.
    """
    surest_first = scores.count().sort_values(ascending=False, kind="stable").index
    blocks = [
        scores.loc[:, scores.columns.isin(surest_first[:count])].dropna()
        for count in range(len(surest_first), 0, -1)
    ]
    return max(blocks, key=lambda x: (len(x) * (x.shape[1] - 1), len(x)), default=scores)


def swept_options(frame: pd.DataFrame) -> list[str]:
    """Return the columns of the options that took several numbers, those of data sets first."""
    options = [name for name in frame if str(name).startswith(("dataset__", "method__"))]
    runs = pooled(frame)

    def is_swept(column: str) -> bool:
        """Entries that the user labelled separately are not a sweep, even if an option differs."""
        owner, _, option = column.partition("__")
        return bool(runs.groupby(without_option(runs[owner], option))[column].nunique().max() > 1)

    numeric = frame[options].select_dtypes("number")
    return sorted(x for x in numeric if x != "dataset__seed" and is_swept(x))


def mean_ranks(frame: pd.DataFrame) -> pd.DataFrame:
    """Return each method's mean rank over the data sets, as methods × metrics, best first.

    Only data sets on which every ranked method has a score count. A method that failed too often
    to be ranked has NaN.

    Parameters
    ----------
    frame
        The table that :func:`commdetect.compare` returned.
    """
    ranks = pd.DataFrame({name: ranks_by_dataset(frame, name).mean() for name in metrics_of(frame)})
    ranks = ranks.reindex(frame["method"].unique()) if len(ranks.columns) else ranks
    return ranks.sort_values(list(ranks.columns), kind="stable").rename_axis("method")


def friedman(frame: pd.DataFrame, metric: str | None = None) -> Friedman | None:
    """Test whether the methods' mean ranks by one metric differ (Friedman's test).

    Returns a :class:`Friedman`, or None if there are fewer than 5 data sets or 3 methods.

    Failed runs are left out: the test covers the methods and data sets of :func:`mean_ranks`.

    Parameters
    ----------
    frame
        The table that :func:`commdetect.compare` returned.
    metric
        The name of a metric. By default the first one in the table.
    """
    if (metric := choose_metric(frame, metric)) is None:
        return None
    ranks = ranks_by_dataset(frame, metric).to_numpy()
    n, k = ranks.shape
    if n < MIN_DATASETS or k < MIN_METHODS:
        return None
    from scipy import stats

    statistic, p_value = stats.friedmanchisquare(*ranks.T) if np.ptp(ranks) else (0.0, 1.0)
    difference = stats.studentized_range.ppf(1 - ALPHA, k, np.inf) * np.sqrt(k * (k + 1) / (12 * n))
    return Friedman(float(statistic), float(p_value), n, float(difference))


def paired_tests(
    frame: pd.DataFrame, method: str | None = None, metric: str | None = None
) -> pd.DataFrame:
    """Test one method against each of the others by Wilcoxon's signed-rank test.

    The p-values have Holm's correction.

    A pair is two methods' mean scores on a data set where both have one. Each generated graph is
    a data set, and a method's scores are averaged over its seeds.

    Parameters
    ----------
    frame
        The table that :func:`commdetect.compare` returned.
    method
        The label of the method to test. By default the comparison's ``against``, which is the first
        method unless set.
    metric
        The name of a metric. By default the first one in the table.

    Returns
    -------
    DataFrame
        A row for each other ``method``. ``p_value`` is two-sided and corrected, and NaN without
        pairs; ``p_uncorrected`` is the test's own. ``pairs``, ``wins`` and ``losses`` count data
        sets, and ``advantage`` is the mean by which the tested method is better.
    """
    if (chosen := choose_metric(frame, metric)) is None:
        raise OptionError(f"No run has a score{f' by {metric}' if metric else ''}. See its reason.")
    scores = mean_scores(frame, chosen)
    return wilcoxon_holm(scores, reference_of(frame, method), metrics_of(frame)[chosen])


def wilcoxon_holm(scores: pd.DataFrame, method: str, higher_is_better: bool) -> pd.DataFrame:
    """Test one column of ``scores`` against each other. Rows are the pairs."""
    gains = scores.drop(columns=method).rsub(scores[method], axis=0).round(10)
    gains = gains if higher_is_better else -gains
    own = pd.Series({other: _wilcoxon(gain.dropna()) for other, gain in gains.items()}, dtype=float)
    rising = own.dropna().sort_values()
    corrected = (rising * np.arange(len(rising), 0, -1)).cummax().clip(upper=1)
    columns = {"p_value": corrected, "p_uncorrected": own, "pairs": gains.count()}
    columns |= {"wins": (gains > 0).sum(), "losses": (gains < 0).sum(), "advantage": gains.mean()}
    return pd.DataFrame(columns, index=gains.columns).rename_axis("method").reset_index()


def _wilcoxon(gains: pd.Series) -> float:
    from scipy import stats

    if gains.empty:
        return np.nan
    # With ties dropped here, scipy can take the exact distribution.
    return float(stats.wilcoxon(gains[gains != 0]).pvalue) if (gains != 0).sum() > 1 else 1.0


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
