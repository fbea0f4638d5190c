"""Fits the recommended level, then nests the others in it and around it."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array

from commdetect import Context, Factors, Graph, Layer, StaleStart, indicator, shares, strongest

from ...core.evidence import BlockModelEvidence, fitted_resolution
from ...core.kernels import Ints, compact
from ...core.leiden import QuotientGraph, leiden
from ...core.ranked import with_coarser
from .model import LEAD, Model, Priors, State
from .revision import MOST_DRIFT, changed_share, revised


def factorize(
    graph: Graph, start: Factors, context: Context, max_iter: int, tol: float, pinned: bool = False
) -> Factors:
    """Return strictly nested layers: a node's main communities form one branch of a tree.

    With ``pinned``, every node keeps its main community in the recommended level.
    """
    block_model = BlockModelEvidence(graph)
    network, unit = block_model.network, block_model.noise
    labels = [strongest(shares(layer.strengths)) for layer in start.layers]
    best = start.best if start.best is not None else 0 if context.ranks else len(labels) - 1
    earlier = (
        State(priors=[], drift=0.0) if start.state is None or not context.warm else start.state
    )
    may_grow, learned = not context.ranks, earlier["priors"]

    def fitted(depth: int, begin: Ints, rank: int, nesting: tuple[Ints, Ints]) -> Model:
        if start.changed is not None and depth < len(learned):
            model = Model.resumed(
                start.layers[depth], begin, rank, start.changed > 0, learned[depth]
            )
        else:
            model = Model.of(network, begin, rank)
        model.fit(network, unit, nesting, context, max_iter, tol)
        if not may_grow:
            _restore_emptied(model, begin)
        return model

    anchor, drifted = labels[best], 0.0
    if context.warm and not pinned:
        drifted = earlier["drift"] + changed_share(network, start)
        if drifted > MOST_DRIFT:
            raise StaleStart
        anchor = revised(network, anchor, start, context)
    elif not (pinned or start.searched):
        anchor = _settled(network, anchor, context)
        if context.ranks and best == 0 and anchor.max() + 1 == context.ranks[0]:
            groups = network.contracted(anchor)
            labels = with_coarser(anchor, groups, context.ranks[1:], context.rng)
    rank = max(start.ranks[best], int(anchor.max()) + 1)
    free = np.zeros_like(anchor), np.zeros(rank, dtype=np.int32)
    fixed = anchor, np.arange(rank, dtype=np.int32)
    models = [fitted(best, anchor, rank, fixed if pinned else free)]
    for depth in reversed(range(best)):
        home = models[0].primary
        begin, parent = _nested_in(labels[depth], start.ranks[depth], home, models[0].rank)
        models.insert(0, fitted(depth, begin, len(parent), (home, parent)))

    layers = [model.layer(network.mass) for model in models]
    primaries = [model.primary for model in models]
    for coarser, rank in zip(labels[best + 1 :], start.ranks[best + 1 :], strict=True):
        parent = _parents(anchor, layers[-1].rank, coarser, rank, may_grow)
        anchor, primary = (
            np.where(fine >= 0, parent[fine], -1) for fine in (anchor, primaries[-1])
        )
        primaries.append(primary)
        layers.append(_summed(layers[-1], parent, primaries[-1], max(rank, int(parent.max()) + 1)))

    kept = _distinct(primaries, best) if may_grow else list(range(len(layers)))
    fitted_kept = [models[depth] for depth in kept if depth <= best]
    priors = [Priors(mixing=float(m.mixing), sizes=m.sizes.tolist()) for m in fitted_kept]
    found = primaries[best] + 1
    compact(found)
    return Factors(
        [layers[depth] for depth in kept],
        best=kept.index(best),
        loss=models[-1].loss,
        converged=all(model.converged for model in models),
        details={"evidence": float(block_model(found, 1.0).evidence), "priors": priors},
        notes=start.notes,
        resolution=start.resolution,
        verdict=start.verdict,
        state=State(priors=priors, drift=drifted),
    )


def _distinct(primaries: list[Ints], best: int) -> list[int]:
    """Return the depths of the levels that differ. Nested levels with equal counts are equal."""
    counts = [np.count_nonzero(np.bincount(primary + 1)) for primary in primaries]
    return sorted(
        {count: depth for depth, count in [*enumerate(counts), (best, counts[best])]}.values()
    )


def _settled(network: QuotientGraph, labels: Ints, context: Context) -> Ints:
    """Improve a start that no search has made: sweeps cannot find communities in random labels."""
    labels = np.where(labels < 0, np.bincount(labels + 1, minlength=2)[1:].argmax(), labels)
    labels = labels.astype(np.int32)
    compact(labels)
    for _ in range(2):
        resolution = fitted_resolution(network.contracted(labels))
        labels = leiden(network, resolution, context.rng, labels, keep_count=bool(context.ranks))
    return labels


def _restore_emptied(model: Model, begin: Ints) -> None:
    """Give a community that lost every node its first nodes back, so that the rank is kept."""
    while True:
        emptied = np.bincount(model.primary + 1, minlength=model.rank + 1)[1:] == 0
        lost = (begin >= 0) & emptied[begin]
        if not lost.any():
            return
        model.reset(begin, lost)


def _majority(fine: Ints, rank: int, coarse: Ints, coarse_rank: int) -> Ints:
    """Return the coarse label of most of each fine community's nodes, or -1 if they have none."""
    known = (fine >= 0) & (coarse >= 0)
    votes = np.ones(known.sum()), (fine[known], coarse[known])
    return strongest(csr_array(votes, shape=(rank, coarse_rank)))


def _nested_in(labels: Ints, rank: int, home: Ints, home_rank: int) -> tuple[Ints, Ints]:
    """Return labels that each lie within one home, and each label's home."""
    parent = _majority(labels, rank, home, home_rank)
    child = _majority(home, home_rank, np.where(parent[labels] == home, labels, -1), rank)
    childless = np.flatnonzero(child < 0)
    child[childless] = rank + np.arange(len(childless))
    parent = np.concatenate([parent, childless], dtype=np.int32)
    strayed = (labels < 0) | (parent[labels] != home)
    return np.where(home < 0, -1, np.where(strayed, child[home], labels)).astype(np.int32), parent


def _parents(fine: Ints, rank: int, coarse: Ints, coarse_rank: int, may_grow: bool) -> Ints:
    parent = _majority(fine, rank, coarse, coarse_rank)
    if may_grow:
        orphans = np.flatnonzero((parent < 0) & (np.bincount(fine + 1, minlength=rank + 1)[1:] > 0))
        vacant = np.setdiff1d(np.arange(coarse_rank + len(orphans)), parent)
        parent[orphans] = vacant[: len(orphans)]
    return parent


def _summed(layer: Layer, parent: Ints, primary: Ints, rank: int) -> Layer:
    """Return the layer whose communities are unions of this one's."""
    grouping = indicator(parent, rank)
    scores = csr_array(layer.strengths @ grouping)
    # Two lesser memberships with one parent may outweigh the main one, which must still lead.
    rows = np.repeat(np.arange(len(primary)), np.diff(scores.indptr))
    is_main = scores.indices == primary[rows]
    lead = np.bincount(rows, scores.data * is_main, len(primary))
    scores.data = np.where(is_main, scores.data, np.minimum(scores.data, LEAD * lead[rows]))
    # Merged columns keep each node's expected weight: u_ic times the sum of column c.
    reach = layer.factor.sum(axis=0)
    merged = np.sqrt(np.maximum(reach**2 @ grouping, 1e-300))
    grouping.data = reach[parent >= 0] / merged[grouping.indices]
    return Layer(layer.factor @ grouping, scores)
