"""The sweep, against a dense numpy statement of the posterior."""

from math import factorial

import networkx as nx
import numpy as np
import pytest

from commdetect import as_graph, shares
from commdetect_plugins.auto.poisson import kernels
from commdetect_plugins.auto.poisson.model import Model, soft_rows
from commdetect_plugins.core.quotient import QuotientGraph

RANK = 4


def dense(rows, values):
    table = np.zeros((len(rows.held), RANK + 1))
    np.put_along_axis(table, rows.held["community"], values, axis=1)
    return table[:, :RANK]


def posterior(weights, held, mass, node, prior):
    """Return each community's chance and share over the greedy sets, and its gain alone."""
    volume = (held * mass[:, None]).sum(axis=0) + (1 - held[node]) * mass[node]
    rates = held * prior.odds / volume
    unit = prior.unit * min(mass[node] / np.count_nonzero(weights), 1)

    def log_p(chosen):
        fit = weights @ np.log1p(rates[:, chosen].mean(axis=1)) / unit
        return fit + prior.log_popularity[chosen].sum() + np.log(factorial(len(chosen)))

    candidates = [c for c in range(RANK) if weights @ np.log1p(rates[:, c]) > 0]
    sets, best, record = [], [], -np.inf
    while len(best) < len(candidates):
        grown = [[*best, c] for c in candidates if c not in best]
        sets, best = sets + grown, max(grown, key=log_p)
        if log_p(best) < record - 1.5:
            break
        record = max(record, log_p(best))
    p = np.exp([log_p(chosen) + prior.log_sizes[len(chosen) - 1] for chosen in sets])
    member = np.array([np.isin(np.arange(RANK), chosen) for chosen in sets])
    p, alone = p / p.sum(), weights @ np.log1p(rates) / unit
    return p @ member, p @ (member / member.sum(axis=1, keepdims=True)), alone


def test_a_sweep_gives_each_node_its_posterior(noisy_graph):
    network, rng = QuotientGraph.of(noisy_graph), np.random.default_rng(0)
    held = np.eye(RANK)[np.repeat(np.arange(RANK), 12)]
    held = shares(held + rng.random(held.shape) * (rng.random(held.shape) < 0.2))
    overlapping = 0
    for node in range(48):
        model = Model(soft_rows(held, held), RANK, 0.1, np.full(kernels.WIDTH, 1 / kernels.WIDTH))
        prior = model.prior(network.mass, 1.3, np.zeros(RANK, dtype=np.int32))
        np.testing.assert_allclose(prior.volume, network.mass @ held, rtol=1e-6)
        nodes, home = np.array([node], dtype=np.int32), np.zeros(48, dtype=np.int32)
        rows, work = model.rows, kernels.Scratch.of(RANK, 48)
        drafts = kernels.Rows.empty(1)
        kernels.sweep(network.edges, network.mass, nodes, home, prior, rows, drafts, work, True)
        np.testing.assert_allclose(prior.volume, kernels.volumes(rows.held, network.mass, RANK))

        weights = noisy_graph.adjacency[[node]].toarray()[0]
        chance, share, alone = posterior(weights, held.toarray(), network.mass, node, prior)
        kept = chance >= 0.05
        if kept.sum() == 1:
            assert rows.sole[node] == kept.argmax()
            continue
        np.testing.assert_allclose(dense(rows, rows.score)[node], chance * alone * kept, atol=1e-3)
        np.testing.assert_allclose(dense(rows, rows.held["share"])[node], share * kept, atol=1e-4)
        overlapping += np.count_nonzero(chance > 0.5) > 1
    assert overlapping > 3


@pytest.mark.parametrize("x", [1, 1 + 1e-9, 2**0.5, 1.9999, 2, 77.7, 1e12, 1e300])
def test_the_inlined_logarithm_is_accurate(x):
    assert kernels._log(float(x)) == pytest.approx(np.log(x), abs=1e-7)


def test_the_factor_holds_what_the_background_leaves(noisy_graph):
    network = QuotientGraph.of(noisy_graph)
    model = Model.of(network, np.repeat(np.arange(RANK, dtype=np.int32), 12), RANK)
    model.fit(network, 1.0, False, max_iter=50, tol=0)
    held = dense(model.rows, model.rows.held["share"]) * network.mass[:, None]
    # With all of its shares, column c gives a total weight of (1 − μ) K_c.
    whole = held * np.sqrt((1 - model.mixing) / held.sum(axis=0))
    expected = whole * dense(model.rows, model.rows.member)
    np.testing.assert_allclose(model.layer(network.mass).factor.toarray(), expected, rtol=1e-5)


def test_sweeps_mend_a_spoilt_start_and_lower_the_loss():
    network = QuotientGraph.of(as_graph(nx.planted_partition_graph(RANK, 40, 0.3, 0.03, seed=1)))
    truth = np.repeat(np.arange(RANK, dtype=np.int32), 40)
    spoilt = np.where(np.arange(160) % 5 < 2, np.arange(160) // 5 % RANK, truth).astype(np.int32)
    mended, right = (Model.of(network, labels, RANK) for labels in (spoilt, truth))
    for model in (mended, right):
        model.fit(network, 1.0, False, max_iter=50, tol=0)
    assert mended.primary.tolist() == truth.tolist()
    assert mended.loss[0] > right.loss[-1] + 0.2 * abs(right.loss[-1])
    assert mended.loss[-1] == pytest.approx(right.loss[-1], rel=0.1)
