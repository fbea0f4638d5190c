"""Tests by permutation whether two groups' networks differ (van Borkulo et al. 2022)."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..base.errors import GraphError, OptionError
from ..base.progress import progress_bar
from ..base.rows import ratio
from ..base.wording import counted
from ..data.graph import Graph
from ..detection.job import DEFAULT_METHOD
from ..detection.plan import Plan, make_plan
from ..detection.validation import check_demands, parse_ranks, parse_seed
from ..execution import map_tasks
from ..ratings.columns import as_table, listed
from ..ratings.keying import find_reverse_keyed
from ..ratings.matrix import GivenMatrix, is_correlation_matrix
from ..ratings.network import Estimate, estimate
from ..ratings.survey import Survey
from .draws import People
from .refit import fitted
from .study import network_options, require_runs
from .tables import pair_table

Floats = NDArray[np.float64]

_TESTS = {
    "structure": "the largest difference in an edge",
    "strength": "the difference in the sum of all absolute weights",
    "communities": "the modularity lost by swapping the groups' communities",
}
_NO_PEOPLE = (
    "A correlation matrix has no people to permute. Pass ratings, with one row for each person."
)
_ALPHA = 0.05
_MAX_LISTED = 10
# The smallest sample whose correlations are used.
_MIN_PEOPLE = 4
# Statistics that differ by less than this are tied.
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False, repr=False)
class NetworkDifference:
    """Whether, and where, the networks of two groups differ."""

    tests: pd.DataFrame
    """The statistic and p_value of the tests "structure", "strength" and "communities"."""
    edges: pd.DataFrame
    """A row for each pair of items: source, target, weight_a, weight_b, their difference, p_value
    (corrected for testing all pairs) and p_uncorrected. Weights have the signs of the raw items."""
    nodes: pd.DataFrame
    """A row for each item: node, community_a and community_b. The two numberings are unrelated."""
    networks: tuple[nx.Graph, nx.Graph]
    """Each group's network, as from :func:`partial_correlation_network`."""
    permutations: int
    notes: tuple[str, ...] = ()

    @property
    def p_value(self) -> float:
        """The p-value of the "structure" test, of whether any edge differs."""
        return float(self.tests["p_value"]["structure"])

    def __repr__(self) -> str:
        a, b = (network.graph["people_used"] for network in self.networks)
        runs = counted(self.permutations, "permutation")
        lines = [f"Difference between the networks of {a:,} and {b:,} people, by {runs}"]
        for name, (statistic, p_value) in self.tests.iterrows():
            lines.append(f"  {name}: p = {p_value:.2g} ({_TESTS[str(name)]} is {statistic:.3f})")
        found = self.edges[self.edges["p_value"] <= _ALPHA]
        lines.append(f"  edges with a corrected p ≤ {_ALPHA}: {len(found) or 'none'}")
        for x in found.nsmallest(_MAX_LISTED, "p_value").itertuples():
            weights = f"{x.weight_a:.2f} against {x.weight_b:.2f}"
            lines.append(f"    {x.source} – {x.target}: {weights}, p = {x.p_value:.2g}")
        return "\n".join([*lines, *(f"  {note}" for note in self.notes)])


def network_difference(
    a: Any,
    b: Any,
    permutations: int = 1000,
    *,
    method: Any = None,
    seed: int | None = 0,
    n_jobs: int | None = None,
    scheduler: Any = None,
    progress: bool | None = None,
    **options: Any,
) -> NetworkDifference:
    """Test whether the partial correlation networks of two groups differ, by permuting people.

    Parameters
    ----------
    a, b
        The ratings of two independent groups on the same items, each with one row for each person.
    permutations
        How many times to reassign the people to the groups at random. No p-value is below 1 /
        (permutations + 1).
    method
        The method that finds each network's communities, as for :func:`detect`.
    seed, n_jobs, scheduler, progress
        As for :func:`stability`.
    **options
        The options of :func:`partial_correlation_network` and of the method, and ``ranks``.

    Returns
    -------
    NetworkDifference
        The tests of the whole networks, and of each edge.
    """
    require_runs("permutations", permutations, 1000)
    settings = network_options(options)
    first, second = (_estimate(x, name, settings) for x, name in ((a, "a"), (b, "b")))
    surveys = _aligned(first.source, second.source)
    pooled = _pooled(surveys)
    ranks = parse_ranks(options.pop("ranks", None))
    method = DEFAULT_METHOD if method is None else method
    # Plan on an edgeless graph, so that ranks are not refused because a network is sparse.
    plan = make_plan(method, Graph.edgeless(pooled.items), ranks, options)
    check_demands(plan, ranks)
    # Both groups get the same keying, which could otherwise make their communities differ.
    keyed = find_reverse_keyed(pooled.matrix, pooled.n)
    if first.network.graph["estimated_with"]["reverse_keyed"] is not None:
        keyed = np.array([item in first.network.graph["reverse_keyed"] for item in pooled.items])
    is_signed = all(part.signed for part in plan.parts.values())
    people = People(pooled, first.network.graph["gamma"], keyed, True, is_signed)
    study = _Study(surveys, people, plan, ranks, parse_seed(seed))

    observed = _compared(study, study.origins)
    with progress_bar(progress) as report:
        where = {"n_jobs": n_jobs, "scheduler": scheduler, "report": report}
        runs = map_tasks(_permuted, study, range(permutations), description="Permuting", **where)

    gaps, chance = observed.gaps, np.array([run.gaps for run in runs])
    by_chance = np.array([run.statistics for run in runs])
    tests = {"statistic": observed.statistics, "p_value": _p_values(observed.statistics, by_chance)}
    edges = pair_table(pooled.items).assign(
        weight_a=observed.weights[0],
        weight_b=observed.weights[1],
        difference=observed.weights[0] - observed.weights[1],
        # Compare each edge with each permutation's largest difference (Westfall and Young 1993).
        p_value=_p_values(gaps, chance.max(axis=1, keepdims=True)),
        p_uncorrected=_p_values(gaps, chance),
    )
    nodes = dict(zip(("community_a", "community_b"), observed.labels, strict=True))
    remarks = Counter(remark for run in runs for remark in run.remarks)
    notes = [f"a: {note}" for note in first.network.graph["notes"]]
    notes += [f"b: {note}" for note in second.network.graph["notes"]]
    notes += [f"In {count:,} of the permutations, {remark}." for remark, count in remarks.items()]
    return NetworkDifference(
        pd.DataFrame(tests, pd.Index(list(_TESTS), name="test")),
        edges,
        pd.DataFrame({"node": pooled.items, **nodes}),
        (first.network, second.network),
        permutations,
        tuple(notes),
    )


def _estimate(ratings: Any, name: str, settings: dict[str, Any]) -> Estimate:
    if isinstance(ratings, Estimate):
        return ratings
    try:
        ratings = as_table(ratings)
        if settings.get("n") is not None or is_correlation_matrix(ratings):
            raise GraphError(_NO_PEOPLE)
        return estimate(ratings, **settings)
    except (GraphError, OptionError) as error:
        raise type(error)(f"Group {name}: {error}") from None


def _aligned(first: Any, second: Any) -> list[Survey]:
    """Return both groups' answers, with the items in one order."""
    if not (isinstance(first, Survey) and isinstance(second, Survey)):
        raise GraphError(_NO_PEOPLE)
    if odd := set(first.items) ^ set(second.items):
        raise GraphError(
            f"The groups must have the same items, but only one has {listed(sorted(odd, key=str))}"
            ", or has answers to it that vary. Name the items alike, or list those to compare in "
            "items= (--items)."
        )
    columns = [second.items.index(item) for item in first.items]
    answers, ordinal = second.answers[:, columns], second.ordinal[columns]
    return [first, replace(second, items=first.items, answers=answers, ordinal=ordinal)]


def _pooled(parts: list[Survey]) -> GivenMatrix:
    """Return the mean of the correlations within each part, weighted by sample size.

    Correlating across the parts would turn a difference in their mean answers into edges, and the
    test of strength would then take any such difference for one between the networks.
    """
    parts = [part for part in parts if len(part.answers) >= _MIN_PEOPLE] or parts
    matrices = np.array([part.correlations() for part in parts])
    weights = np.array([part.shared() for part in parts]) * ~np.isnan(matrices)
    mean = ratio((np.nan_to_num(matrices) * weights).sum(axis=0), weights.sum(axis=0), np.nan)
    return GivenMatrix(parts[0].items, mean, sum(part.n for part in parts))


@dataclass(frozen=True, eq=False)
class _Study:
    """What all permutations have in common."""

    surveys: list[Survey]
    people: People
    plan: Plan
    ranks: tuple[int, ...] | None
    seed: int

    @property
    def origins(self) -> NDArray[np.intp]:
        """Each person's own group, 0 or 1."""
        return np.repeat([0, 1], [len(survey.answers) for survey in self.surveys])


class _Comparison(NamedTuple):
    weights: list[Floats]
    """For each group, the partial correlation of each pair of items."""
    labels: list[NDArray[np.int32]]
    statistics: Floats
    """In the order of ``_TESTS``."""
    remarks: list[str]

    @property
    def gaps(self) -> Floats:
        return np.abs(self.weights[0] - self.weights[1])


def _permuted(study: _Study, number: int) -> _Comparison:
    rng = np.random.default_rng([study.seed, number])
    return _compared(study, rng.permutation(study.origins))


def _compared(study: _Study, groups: NDArray[np.intp]) -> _Comparison:
    """Put each person in group 0 or 1, and measure how the two networks differ."""
    draws = []
    for group in 0, 1:
        chosen = np.split(groups == group, [len(study.surveys[0].answers)])
        pairs = zip(study.surveys, chosen, strict=True)
        parts = [replace(own, answers=own.answers[rows]) for own, rows in pairs if rows.any()]
        draws.append(study.people.network_of(_pooled(parts)))
    fits = [fitted(draw.data, study.plan, study.ranks, study.seed) for draw in draws]
    (a, b), labels = (draw.weights for draw in draws), [fit.best.primary for fit, _ in fits]
    # Unlike a distance between partitions, this is barely affected by borderline nodes.
    loss = _modularity(a, labels[0]) - _modularity(a, labels[1])
    loss += _modularity(b, labels[1]) - _modularity(b, labels[0])
    statistics = [np.abs(a - b).max(), abs(np.abs(a).sum() - np.abs(b).sum()), loss]
    remarks = [x for draw, (_, own) in zip(draws, fits, strict=True) for x in (*draw.remarks, *own)]
    return _Comparison([a, b], labels, np.array(statistics), list(dict.fromkeys(remarks)))


def _modularity(weights: Floats, labels: NDArray[np.int32]) -> float:
    """Return the modularity of the absolute weights, which do not depend on keying."""
    ends = labels[np.array(np.triu_indices(len(labels), 1))]
    shares = np.abs(weights) / (np.abs(weights).sum() or 1.0)
    volumes = np.bincount(ends.ravel(), np.tile(shares, 2)) / 2
    return float(shares[ends[0] == ends[1]].sum() - volumes @ volumes)


def _p_values(observed: Floats, by_chance: Floats) -> Floats:
    """The observed grouping counts as one of the permutations, which makes the test exact."""
    return (1 + (by_chance >= observed - _ROUNDING).sum(axis=0)) / (1 + len(by_chance))
