"""Aligns the communities of one refit with those of the fit to all of the data."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..base.chance import Shares
from ..base.factors import indicator
from ..base.matching import greedy_matching
from ..base.rows import canonical, gather
from ..results.level import Level


@dataclass(frozen=True, eq=False)
class Agreement:
    """One refitted level, in the reference's numbering of communities."""

    same: NDArray[np.bool_]
    """Marks the nodes whose main community is the match of their main one in the reference."""
    jaccard: Shares
    """For each reference community: its Jaccard index with its match."""
    main_share: Shares
    """For each reference community: the share of the nodes whose main community is its match."""
    cover_share: Shares
    """For each reference community: the share of the nodes that are members of its match."""
    memberships: csr_array
    cover: csr_array


def agreement(
    reference: Level, refit: Level, active: NDArray[np.bool_], seed: int = 0
) -> Agreement:
    """Compare two levels on the same nodes. Shares are of the ``active`` nodes alone."""
    matches = match(reference, refit, seed)
    cover, main, memberships = (
        canonical(gather(table.T, matches).T)
        for table in (refit.cover, _main(refit), refit.memberships)
    )
    shared = reference.cover.multiply(cover).sum(axis=0)
    total = max(int(active.sum()), 1)
    return Agreement(
        same=matches[reference.primary] == refit.primary,
        jaccard=shared / (reference.cover.sum(axis=0) + cover.sum(axis=0) - shared),
        main_share=main[active].sum(axis=0) / total,
        cover_share=cover[active].sum(axis=0) / total,
        memberships=memberships.astype(np.float32),
        cover=cover.astype(bool),
    )


def match(reference: Level, refit: Level, seed: int = 0) -> NDArray[np.int32]:
    """Return each reference community's own counterpart in the refit, or -1.

    The most similar pairs are matched first. A community of one node matches only that node alone.
    Ties are broken at random, or the same half of an evenly split community would always look
    unstable.
    """
    pairs = (
        _jaccards(reference.cover, refit.cover) + _jaccards(_main(reference), _main(refit))
    ).tocoo()
    absorbed = (reference.cover.sum(axis=0)[pairs.row] == 1) & (
        refit.cover.sum(axis=0)[pairs.col] > 1
    )
    order = np.lexsort((np.random.default_rng(seed).random(pairs.nnz), -pairs.data))
    order = order[~absorbed[order]]
    return greedy_matching(pairs.row[order], pairs.col[order], reference.n_communities)


def _main(level: Level) -> csr_array:
    return indicator(level.primary, level.n_communities)


def _jaccards(first: csr_array, second: csr_array) -> csr_array:
    shared = (first.T @ second).tocoo()
    shared.data /= first.sum(axis=0)[shared.row] + second.sum(axis=0)[shared.col] - shared.data
    return shared.tocsr()
