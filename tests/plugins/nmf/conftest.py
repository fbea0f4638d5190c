import numpy as np
import pytest
from scipy.sparse import csr_array

from commdetect_plugins.nmf.model import Model


@pytest.fixture
def random_model():
    """Build a three-layer model of a signed matrix, with all weights different."""

    def build(sparse=False, density=1.0):
        rng = np.random.default_rng(0)
        data = rng.random((12, 12)) - 0.2

        def factor(shape):
            values = rng.uniform(0.1, 1, shape) * (rng.random(shape) < density)
            return csr_array(values) if sparse else values

        factors = [factor((12, rank)) for rank in (5, 3, 2)]
        mixings = [factor(shape) for shape in ((12, 5), (5, 3), (3, 2))]
        weights = [1.0, 0.7, 0.4], [0.9, 0.6, 1.3]
        return Model(csr_array(data + data.T), factors, mixings, *weights, beta=0.3, p=1.4)

    return build
