"""Makes one graph of the views, each weighted by what it says of the communities."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from commdetect import Graph, Views

from ..core.arrays import Ints
from ..core.evidence import inner_shares
from ..core.quotient import QuotientGraph
from ..core.relations import counted_layers, weighted_sum

# A view that says nothing keeps this weight, for the nodes that no other view has.
_MIN_CONTRAST = 1e-3


def combined(data: Views, labels: Ints) -> Graph:
    """Weigh each view by the log of its inner over its outer rate, as the likelihood does."""
    layers = counted_layers(data)
    contrasts = [_contrast(layer, labels) for layer in layers] if len(layers) > 1 else [1.0]
    return replace(weighted_sum(layers, contrasts), sides=data.graph.sides)


def _contrast(layer: Graph, labels: Ints) -> float:
    network = QuotientGraph.of(layer)
    one_edge = 1 / (network.total + 1)
    shares = np.clip(inner_shares(network.contracted(labels)), one_edge / 2, 1 - one_edge / 2)
    inside, expected = np.log(shares / (1 - shares))
    return max(float(inside - expected), _MIN_CONTRAST)
