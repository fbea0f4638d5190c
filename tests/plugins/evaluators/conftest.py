import numpy as np
import pytest
from scipy.sparse import csr_array

import commdetect


@pytest.fixture
def result_of():
    """Return a function that makes a Result from a graph and groups or a nodes × rank matrix."""

    def build(graph, found):
        if isinstance(found, list):
            found = np.array([[node in group for group in found] for node in graph], dtype=float)

        class Fixed(commdetect.Method):
            name = "fixed"
            signed = True

            def run(self, data, context):
                position = commdetect.as_graph(graph).index
                rows = [position[node] for node in data.nodes]
                dense = isinstance(found, np.ndarray)
                return commdetect.Factors(
                    [commdetect.Layer(found[rows] if dense else csr_array(found)[rows])]
                )

        return commdetect.detect(graph, Fixed)

    return build
