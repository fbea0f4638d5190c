"""Each unit of ISM beside a plain statement of its formulas."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from commdetect import Context
from commdetect_plugins.ism import Ism
from commdetect_plugins.ism.blocks import Block
from commdetect_plugins.ism.kernels import EPSILON, rescaled
from commdetect_plugins.ism.matrix import Schedule, embed, nmf, parsimonize, start
from commdetect_plugins.ism.model import fit
from commdetect_plugins.ism.tensor import Tensor, ntf


def steps(count):
    return Schedule(Context(), count, tol=0)


def whole(table):
    return Block(table, np.ones(table.shape[0], dtype=bool))


def unit(vector):
    return np.maximum(vector, 0) / np.linalg.norm(np.maximum(vector, 0))


@pytest.fixture(params=[np.asarray, csr_array])
def masked(request):
    """A block with absent rows and holes, with its X and M as plain arrays."""
    rng = np.random.default_rng(0)
    present, holes = np.arange(30) % 7 > 0, rng.random((30, 12)) < 0.1
    mask = present[:, None] & ~holes
    table = rng.random((30, 12)) * (rng.random((30, 12)) < 0.5) * mask
    block = Block(request.param(table), present, request.param(1.0 * holes * present[:, None]))
    return block, table, mask


@pytest.mark.parametrize("density", [0.15, 1])
def test_products_respect_the_mask(masked, density):
    block, table, mask = masked
    rng = np.random.default_rng(1)
    w, h = (rng.random((size, 3)) * (rng.random((size, 3)) < density) for size in table.shape)
    model = mask * (w @ h.T)
    assert_allclose(block.times(h), table @ h)
    assert_allclose(block.transposed_times(w), table.T @ w)
    assert_allclose(h * block.transposed_times(w, h), h * (table.T @ w))
    assert_allclose(block.model_times(w, h, h), model @ h, atol=1e-12)
    assert_allclose(block.transposed_model_times(w, h, w), model.T @ w, atol=1e-12)
    assert block.squared_error(w, h) == pytest.approx(np.square(table - model).sum())


def test_multiplicative_update():
    factor, seen, modelled = np.random.default_rng(0).random((3, 5, 2))
    assert_allclose(rescaled(factor, seen.copy(), modelled), factor * seen / (modelled + EPSILON))


def test_nmf_sweeps_one_component_at_a_time():
    table = np.random.default_rng(0).random((20, 9))
    blocks = [whole(table[:, :4]), whole(csr_array(table[:, 4:]))]
    w, hs = start(blocks, 3, steps(2))
    h = np.vstack(hs)
    for k in [0, 1, 2] * 2:
        residual = table - w @ h.T + np.outer(w[:, k], h[:, k])
        w[:, k] = unit(residual @ h[:, k])
        h[:, k] = np.maximum(residual.T @ w[:, k], 0)
    order = np.argsort(-np.linalg.norm(h, axis=0))
    found_w, found_hs = nmf(blocks, 3, steps(2))
    assert_allclose(found_w, (w / w.max(axis=0))[:, order], atol=1e-9)
    assert_allclose(np.vstack(found_hs), (h * w.max(axis=0))[:, order], atol=1e-9)


def test_nmf_recovers_what_is_missing():
    rng = np.random.default_rng(0)
    truth = (np.eye(2)[np.arange(40) % 2] * rng.uniform(1, 2, (40, 1))) @ rng.random((2, 12))
    holes, present = 1.0 * (rng.random((40, 6)) < 0.2), np.arange(40) >= 10
    blocks = [
        Block(truth[:, :6] * (1 - holes), np.ones(40, dtype=bool), holes),
        Block(truth[:, 6:] * present[:, None], present),
    ]
    w, hs = nmf(blocks, 2, steps(300))
    assert_allclose(w @ np.vstack(hs).T, truth, atol=0.01)


def test_parsimonization_by_hand():
    # Column 0 has τ = round(11.1² / 35.41) = 3, so it is cut below 0.8 × 2.4.
    hs = [np.array([[4, 0], [3.5, 0]]), np.array([[2.4, 0], [1.2, 0]])]
    cut, counts = parsimonize(hs, 0.8)
    assert counts == [3, 0]
    assert np.vstack(cut)[:, 0].tolist() == [4, 3.5, 2.4, 0]
    assert_allclose(np.vstack(parsimonize(hs, 0)[0]), np.vstack(hs))


@pytest.mark.parametrize("fast_rule", [False, True])
def test_embedding(masked, fast_rule):
    block, table, mask = masked
    rng = np.random.default_rng(1)
    w, h = rng.random((30, 3)), rng.random((12, 3)) * (np.arange(36).reshape(12, 3) % 4 == 0)
    found_w, found_h = embed(block, w, h, steps(4), fast_rule)
    for _ in range(4):
        model = mask * (w @ h.T)
        h = h * (table.T @ w) / (model.T @ w + EPSILON)
        model = model if fast_rule else mask * (w @ h.T)
        w = w * (table @ h) / (model @ h + EPSILON)
    assert_allclose(found_w, w / w.max(axis=0), atol=1e-7)
    assert_allclose(found_h, h * w.max(axis=0), atol=1e-7)


def test_ntf_sweeps_one_component_at_a_time():
    rng = np.random.default_rng(0)
    stack, (w, h, q) = rng.random((3, 15, 4)), (rng.random((size, 2)) / 2 for size in (15, 4, 3))
    found, errors = ntf([whole(part) for part in stack], Tensor(w, h, q), steps(2))
    for k in [0, 1] * 2:
        residual = stack - np.einsum("i,j,v->vij", w[:, 1 - k], h[:, 1 - k], q[:, 1 - k])
        w[:, k] = unit(np.einsum("v,vij,j->i", q[:, k], residual, h[:, k]))
        h[:, k] = unit(np.einsum("v,vij,i->j", q[:, k], residual, w[:, k]))
        q[:, k] = np.maximum(np.einsum("i,vij,j->v", w[:, k], residual, h[:, k]), 0)
    assert_allclose(np.vstack([found.scores, found.latent, found.loadings]), np.vstack([w, h, q]))
    model = np.einsum("ik,jk,vk->vij", w, h, q)
    assert errors[-1] == pytest.approx(np.square(stack - model).sum())


def test_straightening_moves_the_embedding_into_the_latent_space(tables):
    table = tables[0]["counts"].to_numpy()
    blocks = [whole(table[:, ::2]), whole(table[:, 1::2])]
    plain, straight = (
        fit(blocks, 3, Ism(embedding_size=4, straighten=rounds), Schedule(Context()))
        for rounds in (0, 20)
    )
    assert plain.tensor.latent.shape == (4, 3)
    assert_allclose(straight.tensor.latent, np.eye(3), atol=0.05)
    assert straight.counts == [3, 3, 3]
