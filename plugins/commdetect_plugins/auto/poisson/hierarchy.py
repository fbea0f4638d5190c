"""Fits the recommended level, then the finer and coarser levels that nest with it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from commdetect import Context, Factors, Graph, Layer, StaleStart, strongest

from ...core.arrays import Floats, Ints
from ...core.connectivity import mended
from ...core.evidence import BlockModelEvidence, fitted_resolution
from ...core.grouping import compact
from ...core.leiden import Search
from ...core.quotient import QuotientGraph
from ...core.ranked import with_coarser
from ...core.weighting import reweighted, usual_weighting
from ..graph.revision import revised
from ..weights import NOTES, has_sizes
from .model import LEAD, Model, Priors, State, implied_priors
from .tree import Tree

# If the background explains more than this share of the weight, main communities are held fixed.
# Otherwise the prior would gradually empty the small ones.
_MAX_UNPINNED_MIXING = 0.7
# A finer level's main communities are fixed, so its tolerance can be this many times as large.
_FINER_TOL_FACTOR = 5


def factorize(graph: Graph, start: Factors, context: Context, max_iter: int, tol: float) -> Factors:
    """Return strictly nested layers: a node's main communities form one branch of a tree."""
    earlier: State | None = start.state if context.warm else None
    if context.warm and (earlier is None or context.constraints):
        raise StaleStart  # Nothing says that another method's communities suit this graph.
    weighting = earlier["weights"] if earlier else start.weighting or usual_weighting(graph)
    network = QuotientGraph.of(reweighted(graph, weighting), context)

    labels, best = [main_labels(layer) for layer in start.layers], start.best_index(context.ranks)
    drift = 0.0
    if earlier:
        labels[best], drift = revised(network, labels[best], start, earlier["drift"])
    elif not start.searched:
        labels = _settled(network, labels, best, context)

    block_model = BlockModelEvidence(network)
    fitter = _Fitter(network, block_model.noise, start.changed, max_iter, tol)
    pinned = start.pinned or bool(context.constraints)
    model = fitter.fitted(start.layers[best], labels[best], pinned, earlier and earlier["priors"])
    is_connected = not (context.ranks or pinned or network.is_signed)
    if context.ranks:
        _restore_emptied(model, labels[best])
    elif is_connected:
        model.relabel(mended(network, model.primary, start.resolution or 1.0), network, fitter.unit)
    tree, layer = Tree(network, model.primary, model.rank, is_connected), model.layer(network.mass)

    def other_layers() -> tuple[list[Layer], list[Layer]]:
        whole = start.completed()
        levels = labels if whole is start else [main_labels(each) for each in whole.layers]
        depth = best if whole is start else whole.best or 0
        finer = [layer]
        for at, own in reversed(tree.finer(levels[:depth])):
            finer.insert(0, fitter.finer(whole.layers[at], own, finer[0].rank))
        return finer[:-1], [
            _summed(layer, own, tree.primary) for own in tree.coarser(levels[depth + 1 :])
        ]

    weights = weighting if has_sizes(graph) else "raw"
    evidence = float(block_model(tree.primary + 1).evidence[0])
    factors = Factors(
        [layer],
        best=0,
        loss=model.loss,
        converged=model.converged,
        details={"evidence": evidence, "priors": [model.priors], "weights": weights},
        notes=[*start.notes, *([] if weights == "raw" else [NOTES[weights]])],
        resolution=start.resolution,
        scales=start.scales,
        verdict=start.verdict,
        state=State(priors=model.priors, drift=drift, weights=weighting),
        other_layers=other_layers,
    )
    return factors if start.other_layers else factors.completed()


@dataclass(frozen=True)
class _Fitter:
    """Fits single levels, with the graph and settings that all levels of a run share."""

    network: QuotientGraph
    unit: float
    """The weight that counts as one edge."""
    changed: Floats | None
    """When continuing from an earlier result, the weight that changed at each node."""
    max_iter: int
    tol: float

    def fitted(
        self, start: Layer, labels: Ints, pinned: bool, learned: Priors | None, min_rank: int = 0
    ) -> Model:
        rank = max(start.rank, int(labels.max()) + 1, min_rank)
        if self.changed is not None and learned is not None:
            model = Model.resumed(self.network, start, labels, rank, self.changed > 0, learned)
        else:
            model = Model.of(self.network, labels, rank)
        pinned = pinned or model.mixing > _MAX_UNPINNED_MIXING
        model.fit(self.network, self.unit, pinned, self.max_iter, self.tol)
        return model

    def finer(self, start: Layer, labels: Ints, min_rank: int) -> Layer:
        """Fit a finer level, in which every node keeps its main community.

        It gets at least ``min_rank`` columns, to match a coarser layer that has empty ones.
        """
        learned = (
            None if self.changed is None else implied_priors(self.network, labels, start.factor)
        )
        looser = replace(self, tol=_FINER_TOL_FACTOR * self.tol)
        return looser.fitted(start, labels, True, learned, min_rank).layer(self.network.mass)


def main_labels(layer: Layer) -> Ints:
    """Return each node's strongest community in the layer, or -1 if it has none."""
    return strongest(csr_array(layer.strengths))


def _settled(network: QuotientGraph, levels: list[Ints], best: int, context: Context) -> list[Ints]:
    """Run Leiden on a start that did not come from a search.

    The Poisson model only refines communities, and cannot find them from random labels.
    """
    labels, ranks = levels[best], context.ranks
    labels = np.where(labels < 0, np.bincount(labels + 1, minlength=2)[1:].argmax(), labels)
    labels = labels.astype(np.int32)
    compact(labels)
    for _ in range(2):
        resolution = fitted_resolution(network.contracted(labels))
        labels = Search(resolution, context.rng, keep_count=bool(ranks)).leiden(network, labels)
    if ranks and best == 0 and labels.max() + 1 == ranks[0]:
        return with_coarser(labels, network.contracted(labels), ranks[1:], context.rng)
    return [*levels[:best], labels, *levels[best + 1 :]]


def _restore_emptied(model: Model, begin: Ints) -> None:
    """Give each emptied community its initial nodes back, so that the rank is kept."""
    while True:
        emptied = np.bincount(model.primary + 1, minlength=model.rank + 1)[1:] == 0
        lost = (begin >= 0) & emptied[begin]
        if not lost.any():
            return
        model.reset(begin, lost)


def _summed(layer: Layer, grouping: csr_array, primary: Ints) -> Layer:
    """Return a coarser layer, by merging this one's communities as ``grouping`` indicates."""
    scores, main = (
        csr_array(layer.strengths @ grouping),
        np.append(strongest(grouping), -1)[primary],
    )
    # Two minor memberships with one parent may add up to more than the main one. Cap them.
    rows = np.repeat(np.arange(len(primary)), np.diff(scores.indptr))
    is_main = scores.indices == main[rows]
    lead = np.bincount(rows, scores.data * is_main, len(primary))
    scores.data = np.where(is_main, scores.data, np.minimum(scores.data, LEAD * lead[rows]))
    # Merged columns keep each node's expected weight: u_ic times the sum of column c.
    reach = layer.factor.sum(axis=0)
    merged = np.sqrt(np.maximum(reach**2 @ grouping, 1e-300))
    return Layer(layer.factor @ csr_array(grouping * reach[:, None] / merged), scores)
