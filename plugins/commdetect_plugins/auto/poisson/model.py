"""Fits one level by mean-field sweeps, re-estimating the priors between them."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from commdetect import Context, Layer, Matrix, shares

from ...core.kernels import Floats, Ints, weight_inside
from ...core.leiden import QuotientGraph
from .kernels import MEMBERSHIP, WIDTH, Prior, Rows, Scratch, sweep, volumes

# Nodes are swept in this many blocks whatever the number of threads, so the answer is the same.
_BLOCKS = 2
# Before any evidence, k memberships have a chance in proportion to 1 / k². This counts as one node.
# A thinner tail would never let a hub join all of its cliques.
_SIZES_AT_FIRST = np.arange(1, WIDTH + 1) ** -2.0 / (np.arange(1, WIDTH + 1) ** -2.0).sum()

LEAD = 0.999
"""No score may exceed this share of the main community's: that is what keeps levels nested."""


class Priors(TypedDict):
    """What was learned at one level: see :class:`Model`."""

    mixing: float
    sizes: list[float]


class State(TypedDict):
    """What a result keeps for later runs."""

    priors: list[Priors]
    drift: float
    """The share of the weight that has changed since the last full search."""


@dataclass
class Model:
    """The memberships of one level, with what has been learned about them."""

    rows: Rows
    rank: int
    mixing: float
    """μ, the share of edges that the background explains."""
    sizes: Floats = field(default_factory=_SIZES_AT_FIRST.copy)
    """π, the share of nodes with one membership, with two, and so on."""
    loss: list[float] = field(default_factory=list)
    converged: bool = True
    stale: NDArray[np.bool_] | None = None
    """The only nodes to refit, under the priors as they are. None stands for all."""

    def __post_init__(self) -> None:
        self.count_members()

    def count_members(self) -> None:
        """Set f. Learning it in each sweep would let large communities swallow small ones."""
        members = np.bincount(self.primary + 1, minlength=self.rank + 1)[1:] + 1e-9
        self.log_popularity = np.log(members / members.sum())

    @classmethod
    def of(cls, network: QuotientGraph, labels: Ints, rank: int) -> Model:
        """Start from one community a node; a node with label -1 starts in none."""
        known = np.where(labels >= 0, labels, rank).astype(np.int32)
        total = network.mass.sum() + 1e-12
        inside = weight_inside(network.edges, known, rank + 1)[:rank].sum() / total
        expected = np.square(np.bincount(known, network.mass) / total).sum()
        mixing = float(np.clip((1 - inside) / (1 - expected + 1e-9), 1e-3, 0.95))
        return cls(hard_rows(labels), rank, mixing)

    @classmethod
    def resumed(
        cls, earlier: Layer, labels: Ints, rank: int, changed: NDArray[np.bool_], priors: Priors
    ) -> Model:
        """Start from an earlier layer. Only nodes with other edges or a new label are refitted."""
        rows = soft_rows(shares(earlier.strengths), earlier.factor)
        model = cls(rows, rank, priors["mixing"], np.array(priors["sizes"]))
        relabelled = model.primary != labels
        model.reset(labels, relabelled)
        model.count_members()
        model.stale = changed | relabelled
        return model

    def reset(self, labels: Ints, chosen: NDArray[np.bool_]) -> None:
        """Put the chosen nodes in the community of their label, and no other."""
        for part, fresh in zip(self.rows, hard_rows(labels[chosen]), strict=True):
            part[chosen] = fresh

    @property
    def primary(self) -> Ints:
        return np.ascontiguousarray(self.rows.held["community"][:, 0])

    def prior(self, mass: Floats, unit: float, parent: Ints) -> Prior:
        volume = volumes(self.rows.held, mass, self.rank)
        odds = float((1 - self.mixing) / self.mixing * mass.sum())
        return Prior(volume, self.log_popularity, np.log(self.sizes), odds, unit, parent)

    def fit(
        self,
        network: QuotientGraph,
        unit: float,
        nesting: tuple[Ints, Ints],
        context: Context,
        max_iter: int,
        tol: float,
    ) -> None:
        """Sweep until the fit settles. ``nesting`` is each node's home and each column's parent."""
        home, parent = nesting
        degree = int(np.diff(network.edges[0]).max())
        nodes = network.singletons() if self.stale is None else network.singletons()[self.stale]
        total = network.mass[nodes].sum()
        cuts = np.linspace(0, network.size, _BLOCKS + 1).astype(int)
        blocks = [slice(*ends) for ends in pairwise(cuts)]

        def swept(block: slice) -> tuple[Floats, Floats]:
            # A block sees its own updates at once, and the others' only after the sweep.
            own, work = rows._replace(held=rows.held.copy()), Scratch.of(self.rank, degree)
            turns = nodes[slice(*np.searchsorted(nodes, [block.start, block.stop]))]
            sums = sweep(network.edges, network.mass, turns, home, prior, own, work)
            return own.held[block], np.append(sums, work.sizes)

        for step in range(max_iter):
            context.progress("Fitting memberships", step, None)
            prior = self.prior(network.mass, unit, parent)
            rows = Rows(self.rows.held, self.rows.member.copy(), self.rows.score.copy())
            held, sums = zip(*context.map(swept, blocks), strict=True)
            background, evidence, changed, *sizes = np.sum(sums, axis=0)
            loss = -evidence - np.log(self.mixing) * total / unit
            if step and loss >= self.loss[-1]:
                return
            self.loss.append(loss)
            self.rows = rows._replace(held=np.concatenate(held))
            overlap = 1 - self.sizes[0]
            if self.stale is None:
                self.sizes = (sizes + _SIZES_AT_FIRST) / (sum(sizes) + 1)
                self.mixing = (background + unit) / (total + 2 * unit)
            if 1 - self.sizes[0] < overlap / 2:
                continue  # This sweep still assumed far more overlap than there is.
            if changed <= tol * network.size or (step and self.loss[-2] - loss <= tol * abs(loss)):
                return
        self.converged = False

    def layer(self, mass: Floats, volume: Floats | None = None) -> Layer:
        """Return the factor, non-zero where a node is a member, and the scores.

        The expected weight of an edge (i, j) is ``factor[i] @ factor[j]`` plus the background.
        """
        if volume is None:
            volume = volumes(self.rows.held, mass, self.rank)
        used = np.flatnonzero(self.rows.held["community"] >= 0)
        nodes, is_main, shape = used // WIDTH, used % WIDTH == 0, (len(mass), self.rank)
        held: Any = self.rows.held.ravel()[used]
        member, score = self.rows.member.ravel()[used], self.rows.score.ravel()[used]
        community = held["community"].copy()
        score = np.maximum(score, 1e-12)
        lead = np.maximum(self.rows.score[nodes, 0], 1e-12)
        score = np.where(is_main, score, np.minimum(score, LEAD * lead))
        scale = np.sqrt((1 - self.mixing) / np.maximum(volume, 1e-12))
        strength = np.maximum(mass[nodes] * held["share"] * scale[community], 1e-12)
        factor = _by_rows(strength[member], nodes[member], community[member], shape)
        return Layer(factor, _by_rows(score, nodes, community, shape))


def hard_rows(labels: Ints) -> Rows:
    """Return rows with one certain membership each, or none where the label is -1."""
    held = np.zeros((len(labels), WIDTH), dtype=MEMBERSHIP)
    held["community"] = -1
    held["community"][:, 0], held["share"][:, 0] = labels, 1
    return Rows(held, np.ones(held.shape, dtype=bool), np.ones(held.shape, dtype=np.float32))


def soft_rows(memberships: csr_array, factor: Matrix) -> Rows:
    """Return the strongest of each node's memberships; it is a member where ``factor`` is not 0."""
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
    return rows


def _by_rows(values: Any, rows: Any, columns: Ints, shape: tuple[int, int]) -> csr_array:
    starts = np.concatenate([[0], np.cumsum(np.bincount(rows, minlength=shape[0]))], dtype=np.int32)
    matrix = csr_array((values.astype(np.float64), columns, starts), shape=shape)
    matrix.sort_indices()
    return matrix
