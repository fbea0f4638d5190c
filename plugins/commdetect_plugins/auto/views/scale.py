"""Checks the scale that the weighted sum suggests against what the views themselves show."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import xlogy

from commdetect import Context, Graph, View, Views, indicator, shares, strongest

from ...core.arrays import Floats, Ints
from ...core.leiden import Search
from ...core.modularity import signed_modularity
from ...core.quotient import QuotientGraph
from .relations import relations_of
from .weighing import NEGLIGIBLE

# Beyond this many edges, the evidence is too strong for rivals to be close.
_MANY_EDGES = 300_000
_TRIES, _MOST_CROSSED, _SAMPLE = 4, 3, 2000


@dataclass(frozen=True)
class Scales:
    """Ways to pick among partitions of ``graph``, the weighted sum of the layers."""

    data: Views
    layers: Sequence[Graph]
    weights: Floats
    graph: Graph
    context: Context

    def clearest(self, levels: Sequence[Ints]) -> Ints:
        """Return the best partition by the graphs' modularity and the tables' silhouettes.

        Nearest neighbours form small patches in any cloud of points, so their graph always has
        evidence of communities far finer than the table has. The distances themselves know better.
        """
        rivals = [np.zeros(self.graph.n_nodes, dtype=np.int32), *levels]
        rivals += [self.at(2.0**power) for power in range(-3, 2)]
        quality = [
            _modularities(layer, rivals)
            if v.is_graph
            else _silhouettes(v, rivals, self.context.rng)
            for v, layer in zip(self.data.views, self.layers, strict=True)
        ]
        return rivals[np.argmax(self.weights @ np.array(quality))]

    def likeliest(self, found: Ints) -> Ints:
        """Return the partition of this rank that explains the views best, one view at a time.

        Where views split the nodes in different ways, their sum fits one of those ways best.
        """
        if self.graph.n_edges > _MANY_EDGES or len(self.layers) == 1:
            return found
        rank = int(found.max()) + 1
        rivals = [found, self.at(1.0), self._crossed(rank)]
        rivals = [rival for rival in rivals if rival.max() + 1 == rank]
        return max(rivals, key=lambda rival: block_gain(self.layers, self.weights, rival))

    def _crossed(self, rank: int) -> Ints:
        """Cross the views' own partitions. The largest cells stay, and take in the other nodes."""
        own = []
        for at in np.argsort(-self.weights, kind="stable")[:_MOST_CROSSED]:
            view, layer = self.data.views[at], self.layers[at]
            alone = Scales(
                Views(self.data.nodes, (view,)), [layer], np.ones(1), layer, self.context
            )
            if self.weights[at] > NEGLIGIBLE:
                own.append(alone.at(0.7) if view.is_graph else alone.clearest([]))
        _, cells, sizes = np.unique(own, axis=1, return_inverse=True, return_counts=True)
        places = np.argsort(np.argsort(-sizes, kind="stable"))[cells.ravel()]
        kept = np.where(places < rank, places, -1)
        votes = strongest(shares(self.graph.attraction @ indicator(kept)))
        return np.where(kept < 0, np.maximum(votes, 0), kept).astype(np.int32)

    def at(self, resolution: float) -> Ints:
        """Return the best of a few runs of Leiden."""
        network = QuotientGraph.of(self.graph)

        def run(rng: Generator) -> tuple[float, Ints]:
            self.context.progress("Comparing scales", 0, None)
            search = Search(resolution, rng)
            labels = search.leiden(network, search.leiden(network))
            return network.modularity(labels, resolution), labels

        tries = int(np.clip(_MANY_EDGES / (4 * self.graph.n_edges + 1), 1, _TRIES))
        return max(self.context.map(run, self.context.rng.spawn(tries)), key=lambda r: r[0])[1]


def block_gain(layers: Sequence[Graph], weights: Floats, labels: Ints) -> float:
    """Return the log-likelihood gained by a rate for every view and pair of communities."""
    members, gain = indicator(labels), 0.0
    for relation in relations_of(layers):
        between = members.T @ relation.counts @ members
        volumes, total = between.sum(axis=1), between.sum()
        fit = (xlogy(between.data, between.data).sum() + xlogy(total, total)) / 2
        gain += weights[relation.view] * (fit - xlogy(volumes, volumes).sum())
    return gain


def _modularities(layer: Graph, levels: Sequence[Ints]) -> Floats:
    return np.nan_to_num([signed_modularity(layer.adjacency, indicator(own)) for own in levels])


def _silhouettes(view: View, levels: Sequence[Ints], rng: Generator) -> Floats:
    from sklearn.metrics import pairwise_distances, silhouette_score

    sample, scores = rng.permutation(view.present.sum())[:_SAMPLE], np.zeros(len(levels))
    if len(sample):
        distances = pairwise_distances(view.points[sample])
    for depth, labels in enumerate(levels):
        own = labels[view.present][sample]
        if 1 < len(set(own)) < len(own):
            scores[depth] = silhouette_score(distances, own, metric="precomputed")
    return scores
