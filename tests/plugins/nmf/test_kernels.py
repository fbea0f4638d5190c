import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.sparse import csr_array, random_array

from commdetect_plugins.core.arrays import arrays
from commdetect_plugins.fkm.memberships import reweigh
from commdetect_plugins.nmf.kernels import ADMISSION, shrink_all, sweep_dense, sweep_sparse
from commdetect_plugins.nmf.products import overlap, plus_product, times

P = 1.4


def minimiser(curvature, pull, beta, p=P):
    if pull <= 0:
        return 0.0

    def slope(x):
        return curvature * x + beta * p * x ** (p - 1) - pull

    return brentq(slope, 0, 2 * pull / curvature, xtol=1e-14)


def improve(row, j, gram, linear, beta):
    pull = linear[j] - row @ gram[j] + gram[j, j] * row[j]
    if row[j]:
        row[j] = max(pull, 0) / (gram[j, j] + beta * P * row[j] ** (P - 2))
    else:
        row[j] = minimiser(gram[j, j], pull, beta)


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    basis = random_array((40, 9), density=0.2, rng=rng).toarray()
    rows = random_array((30, 9), density=0.3, rng=rng).toarray()
    linear = rng.normal(1, 2, rows.shape) * (rng.random(rows.shape) < 0.6)
    return rows, basis.T @ basis + np.eye(9), linear


@pytest.mark.parametrize("p", [1.001, 1.4, 1.999])
@pytest.mark.parametrize("beta", [0.0, 0.02, 100.0])
def test_shrink_is_the_proximal_map(beta, p):
    pulls = np.array([[-1, 0, 1e-6, 0.03, 1, 250]])
    expected = [minimiser(2.0, pull, beta, p) for pull in pulls[0]]
    np.testing.assert_allclose(shrink_all(2.0, pulls, beta, p)[0], expected, rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize("beta", [0.0, 0.3])
def test_dense_sweep(problem, beta):
    rows, gram, linear = problem
    expected = rows.copy()
    for i, j in np.ndindex(rows.shape):
        improve(expected[i], j, gram, linear[i], beta)
    sweep_dense(rows, gram, linear - rows @ gram, beta, P)
    np.testing.assert_allclose(rows, expected, atol=1e-7)


@pytest.mark.parametrize("beta", [0.0, 0.3])
def test_sparse_sweep(problem, beta):
    rows, gram, linear = problem
    expected = rows.copy()
    for row, pulls in zip(expected, linear, strict=True):
        held = row > 0
        for j in np.flatnonzero(held):
            improve(row, j, gram, pulls, beta)
        descent = np.where(held, 0, pulls - row @ gram)
        j = np.argmax(descent / gram.diagonal())
        value = minimiser(gram[j, j], descent[j], beta)
        if value > ADMISSION * row.max():
            row[j] = value
    packed = [arrays(csr_array(matrix)) for matrix in problem]
    swept = sweep_sparse(packed[0], packed[1], gram.diagonal().copy(), packed[2], beta, P)
    assert ((expected > 0) & (rows == 0)).any()
    np.testing.assert_allclose(csr_array(swept[::-1], rows.shape).toarray(), expected, atol=1e-7)


def test_a_sparse_sum_takes_the_product_only_at_its_own_positions():
    base, left, right = (
        random_array(shape, density=0.4, rng=seed, format="csr")
        for seed, shape in enumerate([(10, 7), (10, 4), (7, 4)])
    )
    expected = (base + left @ right.T).toarray() * (base.toarray() != 0)
    np.testing.assert_allclose(plus_product(base, left, right).toarray(), expected)


def test_sparse_products_are_the_dense_ones():
    rng = np.random.default_rng(0)
    left, right = (rng.integers(-1, 2, (12, 7)).astype(float) for _ in range(2))
    product = times(csr_array(left).T, csr_array(right))
    np.testing.assert_array_equal(product.toarray(), left.T @ right)
    assert overlap(product, csr_array(right.T @ left)) == np.vdot(left.T @ right, right.T @ left)


@pytest.mark.parametrize("fuzzifier", [1.1, 2.0, 3.0])
def test_fuzzy_memberships(fuzzifier):
    distances = np.random.default_rng(0).uniform(0.1, 2, (6, 4))
    expected = distances ** (-1 / (fuzzifier - 1))
    expected /= expected.sum(axis=1, keepdims=True)
    memberships, weights = np.empty((2, 6, 4))
    loss = reweigh(distances, fuzzifier, memberships, weights)
    np.testing.assert_allclose(memberships, expected)
    np.testing.assert_allclose(weights, expected**fuzzifier)
    assert loss == pytest.approx(np.sum(expected**fuzzifier * distances))


def test_a_row_on_centroids_belongs_to_them_alone():
    memberships, weights = np.empty((2, 1, 3))
    assert reweigh(np.array([[0.0, 2.0, -1e-17]]), 2.0, memberships, weights) == 0
    assert memberships.tolist() == [[0.5, 0, 0.5]]
