import networkx as nx
import numpy as np
import pytest

import commdetect


@pytest.fixture(params=["plain", "weighted", "signed"])
def noisy_graph(request):
    """A small planted graph as the components see it, with each kind of weight."""
    graph = nx.planted_partition_graph(4, 12, 0.6, 0.12, seed=1)
    rng = np.random.default_rng(0)
    for *_, attributes in graph.edges(data=True):
        if request.param != "plain":
            attributes["weight"] = rng.uniform(-0.5 if request.param == "signed" else 0.2, 2)
    return commdetect.as_graph(graph).unit_scaled()
