import numpy as np
import pytest

from commdetect import Context
from commdetect_plugins.core.algebra import dense, like
from commdetect_plugins.core.descent import Descent
from commdetect_plugins.nmf.solvers import SOLVERS, Block
from commdetect_plugins.nmf.symmetric import balance

both_storages = pytest.mark.parametrize("sparse", [False, True])


@both_storages
def test_the_loss_is_the_papers(random_model, sparse):
    model = random_model(sparse, density=0.7)
    expected, below, path = 0.0, dense(model.data), np.eye(12)
    for depth in range(3):
        u, v = dense(model.factors[depth]), dense(model.mixings[depth]).T
        path = v @ path
        terms = np.sum((below - u @ v) ** 2) + 2 * model.beta * np.sum(u**model.p)
        terms += model.symmetry_weights[depth] * np.sum((u - path.T) ** 2)
        expected, below = expected + model.layer_weights[depth] * terms / 2, u
    assert model.loss() == pytest.approx(expected)


@both_storages
@pytest.mark.parametrize("kind", ["factor", "mixing"])
@pytest.mark.parametrize("depth", range(3))
def test_each_block_has_the_whole_gradient(random_model, sparse, kind, depth):
    model = random_model(sparse)
    block, matrices = getattr(model, f"{kind}_block")(depth), getattr(model, f"{kind}s")
    point = dense(block.current)
    gradient = point @ dense(block.gram) - dense(block.linear)
    gradient += block.beta * block.p * point ** (block.p - 1)

    def loss_at(moved):
        matrices[depth] = like(block.current, moved)
        return model.loss()

    steps = 1e-5 * np.eye(point.size).reshape(-1, *point.shape)
    differences = [(loss_at(point + step) - loss_at(point - step)) / 2e-5 for step in steps]
    found = model.layer_weights[depth] * gradient.ravel()
    np.testing.assert_allclose(found, differences, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("depth", range(3))
def test_a_mixing_block_bounds_the_loss_from_above(random_model, depth):
    model = random_model()
    block, before = model.mixing_block(depth), model.loss()
    for moved in np.random.default_rng(1).uniform(0, 3, (20, *block.current.shape)):
        model.mixings[depth] = moved
        bound = model.layer_weights[depth] * (block.value(moved) - block.value(block.current))
        assert model.loss() - before <= bound + 1e-8


@pytest.mark.parametrize(("solver", "sparse"), [("cd", False), ("cd", True), ("fpgm", False)])
def test_no_single_update_raises_the_loss(random_model, solver, sparse):
    model = random_model(sparse, density=0.5)
    losses = [model.loss()]
    for depth in [0, 1, 2] * 15:
        model.mixings[depth] = SOLVERS[solver](model.mixing_block(depth), Context())
        losses.append(model.loss())
        model.factors[depth] = SOLVERS[solver](model.factor_block(depth), Context())
        losses.append(model.loss())
    assert np.diff(losses).max() <= 1e-10
    assert losses[-1] < losses[0] / 2


@pytest.mark.parametrize("solver", SOLVERS)
def test_solvers_reach_the_minimum_of_a_block(solver):
    rng = np.random.default_rng(0)
    basis, linear = rng.random((8, 4)), rng.normal(1, 2, (6, 4))
    gram, point = basis.T @ basis, np.ones((6, 4))
    for _ in range(200):
        point = SOLVERS[solver](Block(point, gram, linear, 0.5, 1.3), Context())
    gradient = point @ gram - linear + 0.5 * 1.3 * point**0.3
    assert (point == 0).any()
    np.testing.assert_allclose(np.minimum(gradient, point), 0, atol=1e-5)


def test_balancing_makes_all_terms_equal(random_model):
    model = random_model()
    balance(model)
    misfits, asymmetries, _ = np.transpose(list(model.errors()))
    np.testing.assert_allclose(model.symmetry_weights * asymmetries, misfits)
    np.testing.assert_allclose(model.layer_weights * misfits, misfits[0])


def test_balancing_keeps_the_fixed_weight_of_an_exactly_symmetric_layer(random_model):
    model = random_model()
    model.mixings[0] = model.factors[0]
    balance(model)
    assert model.symmetry_weights[0] == 0.9


def test_a_real_rise_is_recorded_and_not_called_convergence():
    trace = Descent(3, 1e-3, Context()).run(iter([9.0, 8.0, 8.5]).__next__, 20.0, "")
    assert (trace.loss, trace.converged) == ([9.0, 8.0, 8.5], False)
