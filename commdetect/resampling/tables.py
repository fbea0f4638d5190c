"""Sums up the runs in the tables of a :class:`Stability`."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..base.chance import Shares, beyond_chance, jaccard_by_chance
from ..data.views import Views
from ..results.level import Level
from ..results.result import Result
from .draws import Edges, People
from .matching import Agreement, agreement
from .refit import Experiment, Run
from .summary import Stability

_INTERVAL = (0.025, 0.975)
_CELLS_AT_ONCE = 2**22


def summarize(result: Result, experiment: Experiment, runs: Sequence[Run]) -> Stability:
    resampled, how = _describe(experiment.draws)
    remarks = Counter(remark for run in runs for remark in run.remarks)
    notes = [how, *(f"In {count:,} of the runs, {remark}." for remark, count in remarks.items())]
    active, parts = experiment.active, defaultdict(list)
    for depth, level in enumerate(result.levels):
        own, refits = agreement(level, level, active), [run.agreements[depth] for run in runs]
        nodes = node_table(level, own, refits)
        is_split = len(np.unique(level.primary[active])) > 1
        if not is_split:
            notes.append(
                f"Level {depth} does not divide the connected nodes, so it has no structure to "
                "repeat, and its stability is 0."
            )
        overall = {
            "best": [depth == result.best_index],
            "n_communities": level.n_communities,
            "stability": nodes["stability"][active].mean() if is_split else 0.0,
        }
        for name, table in {
            "levels": pd.DataFrame(overall),
            "nodes": nodes,
            "communities": community_table(level, own, refits),
            "memberships": membership_table(level, refits),
            "counts": count_table([run.counts[depth] for run in runs]),
        }.items():
            table.insert(0, "level", depth)
            parts[name].append(table)
    tables = {name: pd.concat(frames, ignore_index=True) for name, frames in parts.items()}
    return Stability(result, len(runs), resampled, notes=tuple(notes), **tables)


def _describe(draws: People | Edges) -> tuple[str, str]:
    """Return what is drawn, and a sentence on how."""
    if isinstance(draws, Edges):
        has_tables = isinstance(draws.data, Views) and draws.data.has_features
        what = "edges and table cells" if has_tables else "edges"
        return what, f"Each run kept a random {draws.keep:.0%} of the {what}."
    if draws.source.facts["correlation"] == "given":
        how = f"simulated {draws.source.n:,.0f} people with normal answers from the correlations"
        return "simulated people", f"Each run {how}, and estimated the network again."
    return "people", "Each run drew people with replacement, and estimated the network again."


def node_table(level: Level, own: Agreement, runs: Sequence[Agreement]) -> pd.DataFrame:
    """Return each node's stability. ``own`` is the level's agreement with itself."""
    same = np.mean([run.same for run in runs], axis=0)
    chance = np.mean([run.main_share for run in runs], axis=0)[level.primary]
    return pd.DataFrame(
        {
            "node": pd.Series(level.nodes, dtype=object),
            "community": level.primary.astype(np.int64),
            "stability": beyond_chance(same, chance, own.main_share[level.primary]),
            "same_community": same,
        }
    )


def community_table(level: Level, own: Agreement, runs: Sequence[Agreement]) -> pd.DataFrame:
    """Return each community's stability. ``own`` is the level's agreement with itself."""

    def by_chance(run: Agreement) -> Shares:
        return jaccard_by_chance(own.cover_share, run.cover_share)

    jaccards = np.array([run.jaccard for run in runs])
    chance = np.mean([by_chance(run) for run in runs], axis=0)
    return pd.DataFrame(
        {
            "community": np.arange(level.n_communities),
            "size": level.cover.sum(axis=0).astype(np.int64),
            "stability": beyond_chance(jaccards.mean(axis=0), chance, by_chance(own)),
            "jaccard": jaccards.mean(axis=0),
            "intact": (jaccards == 1).mean(axis=0),
        }
    )


def membership_table(level: Level, runs: Sequence[Agreement]) -> pd.DataFrame:
    """Return a row for each of the level's memberships, and for any other that often came up."""
    seen = sum(run.memberships.astype(bool).astype(np.int32) for run in runs)
    rows, columns = (level.memberships + (seen > _INTERVAL[0] * len(runs))).nonzero()
    summaries = []
    step = max(_CELLS_AT_ONCE // len(runs), 1)
    for start in range(0, len(rows), step):
        at = rows[start : start + step], columns[start : start + step]
        values = np.array([_entries(run.memberships, *at) for run in runs], dtype=np.float64)
        member = np.mean([_entries(run.cover, *at) for run in runs], axis=0)
        summaries.append([values.mean(axis=0), *np.quantile(values, _INTERVAL, axis=0), member])
    mean, low, high, member_rate = np.hstack(summaries)
    return pd.DataFrame(
        {
            "node": pd.Series(level.nodes, dtype=object).to_numpy()[rows],
            "community": columns.astype(np.int64),
            "membership": _entries(level.memberships, rows, columns),
            "mean": mean,
            "low": low,
            "high": high,
            "member_rate": member_rate,
        }
    )


def count_table(counts: Sequence[int]) -> pd.DataFrame:
    numbers, runs = np.unique(counts, return_counts=True)
    return pd.DataFrame({"n_communities": numbers, "runs": runs, "share": runs / len(counts)})


def edge_table(network: nx.Graph, runs: Sequence[Run]) -> pd.DataFrame:
    drawn = np.array([run.weights for run in runs])
    low, high = np.quantile(drawn, _INTERVAL, axis=0)
    return pair_table(list(network)).assign(
        weight=nx.to_numpy_array(network)[np.triu_indices(len(network), 1)],
        mean=drawn.mean(axis=0),
        low=low,
        high=high,
        edge_rate=(drawn != 0).mean(axis=0),
    )


def pair_table(items: list[Hashable]) -> pd.DataFrame:
    """Return a row for each pair of items, in the order of a matrix's upper triangle."""
    return pd.DataFrame(combinations(items, 2), columns=["source", "target"])


def _entries(table: csr_array, rows: NDArray[np.int32], columns: NDArray[np.int32]) -> Shares:
    return np.asarray(table[rows, columns])
