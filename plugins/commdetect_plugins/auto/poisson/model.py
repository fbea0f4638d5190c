"""Fits one level by mean-field sweeps, re-estimating the priors between them."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import TypedDict

import numpy as np
from scipy.sparse import csr_array

from commdetect import Layer, Matrix, Weighting, shares

from ...core.arrays import Flags, Floats, Ints, sums
from ...core.moving import wake
from ...core.quotient import ENTRIES_A_THREAD, QuotientGraph
from .kernels import (
    MEMBERSHIP,
    SEVERAL,
    WIDTH,
    Prior,
    Rows,
    Scratch,
    adopt,
    entries_of,
    sweep,
    volumes,
)

# A large sweep is split into this many rounds, each of blocks of nodes that run in parallel. A node
# sees only the updates of earlier rounds, so the answer is the same with any number of threads.
_ROUNDS = 8
# Each round gets one block for every so many adjacency entries in the whole sweep.
_ENTRIES_PER_BLOCK = 100_000
# Even a small round has this many blocks, so that threads can share it.
_MIN_BLOCKS = 4
# The prior probability of k memberships is proportional to 1 / k², with the weight of one node. A
# thinner tail would never let a hub join all of its cliques.
_PRIOR_SIZES = np.arange(1, WIDTH + 1) ** -2.0 / (np.arange(1, WIDTH + 1) ** -2.0).sum()

LEAD = 0.999
"""A node's other scores are capped at this share of its main one, which keeps levels nested."""


class Priors(TypedDict):
    """The parameters learned at one level: see the fields of :class:`Model`."""

    mixing: float
    sizes: list[float]


class State(TypedDict):
    """What a result keeps for later runs."""

    priors: Priors
    """The parameters learned at the recommended level."""
    drift: float
    """The share of the weight that has changed since the last full search."""
    weights: Weighting


@dataclass
class Model:
    """The memberships of one level, with what has been learned about them."""

    rows: Rows
    rank: int
    mixing: float
    """μ, the share of edges that the background explains."""
    sizes: Floats = field(default_factory=_PRIOR_SIZES.copy)
    """π, the share of nodes with one membership, with two, and so on."""
    loss: list[float] = field(default_factory=list)
    converged: bool = True
    stale: Flags | None = None
    """Marks the only nodes to refit, with the priors held fixed. None refits all and the priors."""

    def __post_init__(self) -> None:
        self.count_members()

    def count_members(self) -> None:
        """Set log f, the log of each community's share of the nodes.

        It is not re-estimated in each sweep, or large communities would absorb small ones.
        """
        members = np.bincount(self.primary + 1, minlength=self.rank + 1)[1:] + 1e-9
        self.log_popularity = np.log(members / members.sum())

    @classmethod
    def of(cls, network: QuotientGraph, labels: Ints, rank: int) -> Model:
        """Start with each node in the community of its label, or in none for -1."""
        return cls(hard_rows(labels), rank, _mixing(network, labels))

    @classmethod
    def resumed(
        cls,
        network: QuotientGraph,
        earlier: Layer,
        labels: Ints,
        rank: int,
        changed: Flags,
        priors: Priors,
    ) -> Model:
        """Start from an earlier layer, to refit only the nodes that the changes affect.

        These are the ``changed`` nodes, the relabelled ones, and their neighbours in other
        communities.
        """
        rows = soft_rows(shares(earlier.strengths), earlier.factor)
        model = cls(rows, rank, priors["mixing"], np.array(priors["sizes"]))
        relabelled = model.primary != labels
        model.reset(labels, relabelled)
        model.count_members()
        model.stale = changed | relabelled
        wake(network.edges, network.singletons()[relabelled], labels, model.stale)
        return model

    def reset(self, labels: Ints, chosen: Flags) -> None:
        """Put the chosen nodes in the community of their label, and no other."""
        for part, fresh in zip(self.rows, hard_rows(labels[chosen]), strict=True):
            part[chosen] = fresh

    def relabel(self, labels: Ints, network: QuotientGraph, unit: float) -> None:
        """Give the nodes these main communities, and refit those for which that is a change."""
        moved = labels != self.primary
        if moved.any():
            self.rank = max(self.rank, int(labels.max()) + 1)
            self.reset(labels, moved)
            self.count_members()
            Sweeper(network, self, pinned=True).sweep(network.singletons()[moved], unit)

    @property
    def priors(self) -> Priors:
        return Priors(mixing=float(self.mixing), sizes=self.sizes.tolist())

    @property
    def primary(self) -> Ints:
        """Each node's main community, or -1."""
        return np.ascontiguousarray(self.rows.held["community"][:, 0])

    def prior(self, mass: Floats, unit: float, parent: Ints) -> Prior:
        """Return the parameters that the sweep kernel needs: see :class:`Prior`."""
        volume = volumes(self.rows.held, mass, self.rank)
        odds = float((1 - self.mixing) / self.mixing * mass.sum())
        return Prior(volume, self.log_popularity, np.log(self.sizes), odds, unit, parent)

    def fit(
        self, network: QuotientGraph, unit: float, pinned: bool, max_iter: int, tol: float
    ) -> None:
        """Sweep until the fit settles. If ``pinned``, every node keeps its main community."""
        nodes = network.singletons() if self.stale is None else network.singletons()[self.stale]
        total, sweeper = network.mass[nodes].sum(), Sweeper(network, self, pinned)
        for step in range(max_iter):
            network.context.progress("Fitting memberships", step, None)
            background, evidence, changed, *sizes = sweeper.sweep(nodes, unit)
            self.loss.append(loss := -evidence - np.log(self.mixing) * total / unit)
            overlap = 1 - self.sizes[0]
            if self.stale is None:
                self.sizes = (sizes + _PRIOR_SIZES) / (sum(sizes) + 1)
                self.mixing = (background + unit) / (total + 2 * unit)
            if 1 - self.sizes[0] < overlap / 2 and changed:
                continue  # This sweep still assumed far more overlap than there is.
            if changed <= tol * network.size or (step and self.loss[-2] - loss <= tol * abs(loss)):
                return
        self.converged = False

    def layer(self, mass: Floats, volume: Floats | None = None) -> Layer:
        """Return the factor, non-zero where a node is a member, and the scores.

        The expected weight of an edge (i, j) is ``factor[i] @ factor[j]`` plus the background.
        """
        starts, communities, scores, held = entries_of(self.rows, LEAD)
        if volume is None:
            volume = volumes(self.rows.held, mass, self.rank)
            # A community that is no node's main one keeps no members.
            held *= (np.bincount(self.primary + 1, minlength=self.rank + 1)[1:] > 0)[communities]
        scale, shape = (
            np.sqrt((1 - self.mixing) / np.maximum(volume, 1e-12)),
            (len(mass), self.rank),
        )
        held *= np.repeat(np.maximum(mass, 1e-12), np.diff(starts)) * scale.take(communities)
        factor = csr_array((held, communities, starts), shape, copy=True)
        factor.eliminate_zeros()
        return Layer(factor, csr_array((scores, communities, starts), shape))


class Sweeper:
    """Updates each node's memberships to their posterior, given those of its neighbours."""

    def __init__(self, network: QuotientGraph, model: Model, pinned: bool) -> None:
        self.network, self.model = network, model
        self.home = model.primary if pinned else np.zeros(network.size, dtype=np.int32)
        self.parent = np.arange(model.rank, dtype=np.int32) * np.int32(pinned)
        self.degrees = np.diff(network.edges[0])
        degree = int(self.degrees.max())
        self.scratch = deque(Scratch.of(model.rank, degree) for _ in range(network.context.n_jobs))

    def sweep(self, nodes: Ints, unit: float) -> Floats:
        """Update the ``nodes`` once, and return statistics summed over them.

        These are the background weight, the log-evidence and the change in memberships, followed by
        the expected number of nodes with 1, 2, … ``WIDTH`` memberships.
        """
        rows, prior = self.model.rows, self.model.prior(self.network.mass, unit, self.parent)
        before = self.degrees[nodes].cumsum()
        if not len(nodes) or before[-1] < 2 * ENTRIES_A_THREAD:
            return self._sweep(prior, True, nodes)[1]
        count = _ROUNDS * max(before[-1] // _ENTRIES_PER_BLOCK // 2 * 2, _MIN_BLOCKS)
        cuts = np.searchsorted(before, np.arange(count + 1) * before[-1] // count, side="right")
        blocks, total = [nodes[a:b] for a, b in pairwise([0, *cuts[1:]])], np.zeros(3 + WIDTH)
        for turn in range(_ROUNDS):
            own = blocks[turn::_ROUNDS]
            found = self.network.context.map(partial(self._sweep, prior, False), own)
            for block, (drafts, summed) in zip(own, found, strict=True):
                adopt(rows, block, self.network.mass, prior.volume, drafts)
                total += summed
        return total

    def _sweep(self, prior: Prior, at_once: bool, nodes: Ints) -> tuple[Rows, Floats]:
        network, drafts, work = self.network, Rows.empty(len(nodes)), self.scratch.pop()
        work.sizes[:] = 0
        inputs = network.edges, network.mass, nodes, self.home, prior, self.model.rows
        summed = np.append(sweep(*inputs, drafts, work, at_once), work.sizes)
        self.scratch.append(work)
        return drafts, summed


def implied_priors(network: QuotientGraph, labels: Ints, factor: Matrix) -> Priors:
    """Estimate the priors from a fitted level. A result stores only the recommended level's."""
    counts = np.bincount(np.diff(csr_array(factor).indptr).clip(0, WIDTH), minlength=WIDTH + 1)[1:]
    sizes = (counts + _PRIOR_SIZES) / (counts.sum() + 1)
    return Priors(mixing=_mixing(network, labels), sizes=sizes.tolist())


def _mixing(network: QuotientGraph, labels: Ints) -> float:
    """Estimate μ: the weight between communities over that expected by chance."""
    total = network.total + 1e-12
    inside = network.weight_inside(labels + 1)[1:].sum() / total
    expected = np.square(sums(labels + 1, network.mass) / total).sum()
    return float(np.clip((1 - inside) / (1 - expected + 1e-9), 1e-3, 0.95))


def hard_rows(labels: Ints) -> Rows:
    """Return rows with one certain membership each, or none where the label is -1."""
    held = np.empty((len(labels), WIDTH), dtype=MEMBERSHIP)
    held.view(np.int64).fill(np.array((-1, 0), dtype=MEMBERSHIP).view(np.int64))
    held["community"][:, 0], held["share"][:, 0] = labels, 1
    member, score = np.ones(held.shape, dtype=bool), np.ones(held.shape, dtype=np.float32)
    return Rows(held, member, score, labels.astype(np.int32))


def soft_rows(memberships: csr_array, factor: Matrix) -> Rows:
    """Convert a nodes × communities matrix of shares to rows of each node's ``WIDTH`` largest.

    A node counts as a member of its main community, and of those where ``factor`` is positive.
    """
    rows = hard_rows(np.full(memberships.shape[0], -1, dtype=np.int32))
    nodes = np.repeat(np.arange(memberships.shape[0]), np.diff(memberships.indptr))
    order = np.argsort(nodes - memberships.data / 2, kind="stable")
    places = np.arange(len(order)) - memberships.indptr[nodes]
    kept = places < WIDTH
    at, entries = (nodes[kept], places[kept]), order[kept]
    rows.held["community"][at] = memberships.indices[entries]
    rows.held["share"][at] = rows.score[at] = memberships.data[entries]
    if len(entries):
        rows.member[at] = (factor[at[0], memberships.indices[entries]] > 0) | (at[1] == 0)
    first, second = rows.held["community"][:, :2].T
    rows.sole[:] = np.where(second < 0, first, SEVERAL)
    return rows
