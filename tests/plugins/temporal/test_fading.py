"""The default smoother keeps up with change, and borrows where there is none."""

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score

from commdetect import Bipartite, track
from commdetect_plugins.temporal.blocks import BlockWeights
from commdetect_plugins.temporal.change import moves
from commdetect_plugins.temporal.dispersion import Fluctuation
from commdetect_plugins.temporal.groups import Snapshot
from commdetect_plugins.temporal.weights import damped

SEEDS = range(3)


def drifting(rng, sizes, rate, steps=6):
    """Return each window's labels. In each, a share ``rate`` of the nodes draw theirs anew."""
    truths = [np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)]
    for _ in range(steps - 1):
        drawn = rng.choice(truths[0], len(truths[0]))
        truths.append(np.where(rng.random(len(drawn)) < rate, drawn, truths[-1]))
    return truths


def blocks(rng, truth, inside, outside, contrast=1.0, spread=0.0):
    same = truth[:, None] == truth
    weights = np.where(same, contrast, 1) * rng.lognormal(0, spread, same.shape)
    upper = np.triu(weights * (rng.random(same.shape) < np.where(same, inside, outside)), 1)
    return csr_array(upper + upper.T)


def mean_ari(truths, series, **options):
    results = track(series, **options).results
    pairs = zip(truths, results, strict=True)
    return np.mean([adjusted_rand_score(truth, x.best.primary) for truth, x in pairs])


@pytest.mark.parametrize("seed", SEEDS[:2])
@pytest.mark.parametrize(
    ("sizes", "rate", "edges"),
    [
        ([40] * 6, 0.15, (0.26, 0.004)),
        ([40] * 6, 0.4, (0.26, 0.004)),
        ([70] * 2, 0.15, (0.2, 0.01)),
        ([20] * 15, 0.1, (0.55, 0.003)),
        ([40] * 4, 0.15, (0.75, 0.3)),
        ([30] * 4, 0.15, (1, 1, 1.2, 0.1)),
        ([40] * 4, 0.15, (0.6, 0.6, 2, 0.2)),
        ([40] * 4, 1, (0.4, 0.4, 3, 0.2)),
        ([40] * 6, 0.15, (0.3, 0.004, 1, 1)),
    ],
    ids=str,
)
def test_nodes_that_drift_are_followed(sizes, rate, edges, seed):
    rng = np.random.default_rng(seed)
    truths = drifting(rng, sizes, rate)
    assert mean_ari(truths, [blocks(rng, truth, *edges) for truth in truths]) >= 0.95


@pytest.mark.parametrize("seed", SEEDS)
def test_drift_is_followed_although_the_mixing_varies(seed):
    rng = np.random.default_rng(seed)
    truths = drifting(rng, [40] * 6, 0.15, steps=8)
    mixings = np.resize([0.003, 0.015], len(truths))
    series = [blocks(rng, truth, 0.35, x) for truth, x in zip(truths, mixings, strict=True)]
    assert mean_ari(truths, series) >= 0.95


@pytest.mark.parametrize("seed", SEEDS)
def test_sparse_windows_borrow_although_some_nodes_drift(seed):
    rng = np.random.default_rng(seed)
    truths = drifting(rng, [40] * 6, 0.02)
    series = [blocks(rng, truth, 0.1, 0.006) for truth in truths]
    assert mean_ari(truths, series) > mean_ari(truths, series, memory=0) + 0.05


@pytest.mark.parametrize("kind", ["directed", "two-mode", "signed", "layers"])
def test_drift_is_followed_in_other_kinds_of_graph(kind):
    rng = np.random.default_rng(0)
    truths = drifting(rng, [60] * 4, 0.2)
    series = [blocks(rng, truth, 0.4, 0.01) for truth in truths]
    if kind == "directed":
        series = [csr_array(x * (rng.random(x.shape) < 0.5)) for x in series]
    elif kind == "two-mode":
        series = [Bipartite(x[::2, 1::2]) for x in series]
        truths = [np.append(truth[::2], truth[1::2]) for truth in truths]
    elif kind == "signed":
        series = [x - blocks(rng, truth, 0, 0.05) for x, truth in zip(series, truths, strict=True)]
    else:
        series = [[x, blocks(rng, y, 0.2, 0.01)] for x, y in zip(series, truths, strict=True)]
    assert mean_ari(truths, series, directed=kind == "directed") >= 0.95


def test_one_enormous_weight_is_soon_forgotten():
    rng = np.random.default_rng(0)
    truths = drifting(rng, [30] * 3, 0)
    series = [blocks(rng, truth, 1, 1, 2, 0.1).toarray() for truth in truths]
    series[2][0, -1] = series[2][-1, 0] = 1e9
    assert adjusted_rand_score(truths[-1], track(series, "leiden").results[-1].best.primary) == 1


@pytest.mark.parametrize("seed", SEEDS)
def test_the_test_upholds_real_moves_and_no_others(seed):
    rng = np.random.default_rng(seed)
    old = np.arange(160, dtype=np.int32) // 40
    new = np.where(np.isin(np.arange(160), [0, 50, 51]), 3, old).astype(np.int32)
    mistaken = new.copy()
    mistaken[[1, 100]] = 1
    past, now = Snapshot(blocks(rng, old, 0.5, 0.01), old), blocks(rng, new, 0.5, 0.01)
    proposed, moved = moves(past, Snapshot(now, mistaken), 0)
    assert np.flatnonzero(proposed).tolist() == [0, 1, 50, 51, 100]
    assert np.flatnonzero(moved).tolist() == [0, 50, 51]
    assert not moves(past, Snapshot(now, mistaken), 1000)[1].any()


@pytest.mark.parametrize("density", [0.2, 0.7])
def test_independent_edges_have_the_dispersion_of_a_coin(density):
    labels = np.arange(200, dtype=np.int32) // 50
    graph = blocks(np.random.default_rng(0), labels, density, density)
    assert BlockWeights(graph, labels, np.ones(200)).dispersion() == pytest.approx(
        1 - density, abs=0.02
    )


@pytest.mark.parametrize(("mixings", "bounds"), [([0.03], (0.2, 1.2)), ([0.01, 0.05], (200, 400))])
def test_a_series_that_fluctuates_is_measured_as_noisy(mixings, bounds):
    rng, labels = np.random.default_rng(0), np.arange(240, dtype=np.int32) // 40
    series = [Snapshot(blocks(rng, labels, 0.4, x), labels) for x in np.resize(mixings, 20)]
    fluctuation = Fluctuation()
    for step in range(1, len(series)):
        fluctuation.observe(series[step - 1], series[step])
    assert bounds[0] < fluctuation.dispersion < bounds[1]


def test_weights_count_as_far_as_they_repeat_or_follow_the_communities():
    rng, labels = np.random.default_rng(0), np.arange(200, dtype=np.int32) // 50
    chance, other = (blocks(rng, labels, 0.15, 0.05, spread=0.5) for _ in range(2))
    grouped = blocks(rng, labels, 0.15, 0.05, contrast=3, spread=0.2)

    def spread_kept(window, neighbour):
        return np.log(damped(window, neighbour, labels).data).std() / np.log(window.data).std()

    assert spread_kept(chance, other) < 0.15
    assert spread_kept(chance, chance) > 0.9
    assert spread_kept(grouped, other) > 0.9


def test_a_step_looks_only_at_recent_nodes(monkeypatch):
    sizes, observe = [], Fluctuation.observe

    def measuring(self, before, now):
        sizes.append(len(now.labels))
        observe(self, before, now)

    monkeypatch.setattr(Fluctuation, "observe", measuring)
    cliques = nx.ring_of_cliques(4, 5)
    series = [nx.relabel_nodes(cliques, (10 * step).__add__) for step in range(20)]
    assert all(len(x.partition) == 4 for x in track(series, "fast-leiden").results)
    assert max(sizes) <= 40
