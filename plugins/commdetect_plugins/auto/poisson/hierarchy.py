"""Fits the recommended level, then the others inside it and around it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from commdetect import Context, Factors, Graph, Layer, StaleStart, strongest

from ...core.arrays import Ints
from ...core.connectivity import mended
from ...core.evidence import BlockModelEvidence, fitted_resolution
from ...core.grouping import compact
from ...core.leiden import Search
from ...core.quotient import QuotientGraph
from ...core.ranked import with_coarser
from ..multiscale import Weighted
from ..weights import NOTES, Weighting, has_sizes, reweighted, usual_weighting
from .model import LEAD, Model, Priors, State
from .revision import MOST_DRIFT, changed_share, revised
from .tree import Tree

# Where more of the weight than this is background, the prior on sizes would wear communities away.
_MOSTLY_BACKGROUND = 0.7


def factorize(
    graph: Graph,
    start: Factors,
    context: Context,
    max_iter: int,
    tol: float,
    weighting: Weighting | None = None,
    pinned: bool = False,
) -> Factors:
    """Return strictly nested layers: a node's main communities form one branch of a tree.

    ``weighting`` holds unless the start has one. With ``pinned``, every node keeps its main
    community in the recommended level.
    """
    earlier = State(priors=[], drift=0.0, weights=weighting or usual_weighting(graph))
    if context.warm and start.state is not None:
        earlier = start.state
    if isinstance(start.state, Weighted):
        weighting, network = start.state.weighting, start.state.scales.graph
    else:
        weighting = earlier["weights"]
        network = QuotientGraph.of(reweighted(graph, weighting), context)

    labels = [strongest(csr_array(layer.strengths)) for layer in start.layers]
    best = start.best if start.best is not None else 0 if context.ranks else len(labels) - 1
    drift = 0.0
    if context.warm and not pinned:
        drift = earlier["drift"] + changed_share(network, start)
        if drift > MOST_DRIFT:
            raise StaleStart
        labels[best] = revised(network, labels[best], start, context)
    elif not (pinned or start.searched):
        labels = _settled(network, labels, best, context)

    block_model = BlockModelEvidence(network)
    fitter = _Fitter(network, start, earlier["priors"], block_model.noise, max_iter, tol)
    model = fitter.fitted(labels[best], best, pinned)
    is_connected = not (context.ranks or pinned or network.is_signed)
    if context.ranks:
        _restore_emptied(model, labels[best])
    elif is_connected:
        model.relabel(mended(network, model.primary, start.resolution or 1.0), network, fitter.unit)

    tree = Tree(network, model.primary, model.rank, is_connected)
    finer = [fitter.fitted(own, depth, pinned=True) for depth, own in tree.finer(labels[:best])]
    layer = model.layer(network.mass)
    coarser = [_summed(layer, parent, tree.primary) for parent in tree.coarser(labels[best + 1 :])]
    priors = [each.priors for each in (*finer, model)]
    weights = weighting if has_sizes(graph) else "raw"
    evidence = float(block_model(tree.primary + 1).evidence[0])
    return Factors(
        [*(each.layer(network.mass) for each in finer), layer, *coarser],
        best=len(finer),
        loss=model.loss,
        converged=all(each.converged for each in (*finer, model)),
        details={"evidence": evidence, "priors": priors, "weights": weights},
        notes=[*start.notes, *([] if weights == "raw" else [NOTES[weights]])],
        resolution=start.resolution,
        verdict=start.verdict,
        state=State(priors=priors, drift=drift, weights=weighting),
    )


@dataclass(frozen=True)
class _Fitter:
    """What the levels of one run share."""

    network: QuotientGraph
    start: Factors
    learned: list[Priors]
    unit: float
    max_iter: int
    tol: float

    def fitted(self, labels: Ints, depth: int, pinned: bool) -> Model:
        changed, rank = self.start.changed, max(self.start.ranks[depth], int(labels.max()) + 1)
        if changed is not None and depth < len(self.learned):
            earlier = self.start.layers[depth]
            model = Model.resumed(
                self.network, earlier, labels, rank, changed > 0, self.learned[depth]
            )
        else:
            model = Model.of(self.network, labels, rank)
        model.fit(
            self.network,
            self.unit,
            pinned or model.mixing > _MOSTLY_BACKGROUND,
            self.max_iter,
            self.tol,
        )
        return model


def _settled(network: QuotientGraph, levels: list[Ints], best: int, context: Context) -> list[Ints]:
    """Improve a start that no search has made: sweeps cannot find communities in random labels."""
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
    """Give a community that lost every node its first nodes back, so that the rank is kept."""
    while True:
        emptied = np.bincount(model.primary + 1, minlength=model.rank + 1)[1:] == 0
        lost = (begin >= 0) & emptied[begin]
        if not lost.any():
            return
        model.reset(begin, lost)


def _summed(layer: Layer, grouping: csr_array, primary: Ints) -> Layer:
    """Return the layer whose communities are these unions of this one's."""
    scores, main = (
        csr_array(layer.strengths @ grouping),
        np.append(strongest(grouping), -1)[primary],
    )
    # Two lesser memberships with one parent may outweigh the main one, which must still lead.
    rows = np.repeat(np.arange(len(primary)), np.diff(scores.indptr))
    is_main = scores.indices == main[rows]
    lead = np.bincount(rows, scores.data * is_main, len(primary))
    scores.data = np.where(is_main, scores.data, np.minimum(scores.data, LEAD * lead[rows]))
    # Merged columns keep each node's expected weight: u_ic times the sum of column c.
    reach = layer.factor.sum(axis=0)
    merged = np.sqrt(np.maximum(reach**2 @ grouping, 1e-300))
    return Layer(layer.factor @ csr_array(grouping * reach[:, None] / merged), scores)
