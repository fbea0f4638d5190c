import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

import commdetect
from commdetect import Features, detect
from commdetect_plugins.auto.views.kernels import WIDTH, Beliefs, Rates, sweep
from commdetect_plugins.core.arrays import arrays
from support import shared

GROUPS = np.arange(200) % 4
TRUTH = [set(range(group, 200, 4)) for group in range(4)]


def blocks(inside, outside, groups=GROUPS, seed=0):
    chances = np.where(groups[:, None] == groups, inside, outside)
    upper = np.triu(np.random.default_rng(seed).random(chances.shape) < chances, 1)
    return csr_array(1.0 * (upper | upper.T))


def measures(shift, groups=GROUPS, seed=0):
    noise = np.random.default_rng(seed).normal(size=(len(groups), 8))
    return Features(noise + shift * np.tile(np.eye(4), 2)[groups])


def test_a_sweep_is_the_mean_field_update():
    rng, n = np.random.default_rng(0), 12
    counts = rng.uniform(0.1, 1, (n, 2, n)) * (1 - np.eye(n))[:, None]
    activity, chance = rng.random((n, 2)), rng.dirichlet(np.ones(WIDTH), n)
    rates = Rates(rng.random((2, WIDTH)) / 2, rng.random((2, WIDTH)) / 2, rng.random(WIDTH))
    beliefs = Beliefs(np.tile(np.arange(WIDTH, dtype=np.int32), (n, 1)), chance.copy())
    edges, volume = arrays(csr_array(counts.reshape(2 * n, n))), activity.T @ chance
    found = sweep(edges, activity, rates, volume, beliefs, np.arange(n, dtype=np.int32))

    inside = 0
    for node in range(n):
        chance[node] = 0
        link, expected = counts[node] @ chance, activity[node, :, None] * (activity.T @ chance)
        odds = np.exp(rates.prior + (rates.reward * link - rates.price * expected).sum(axis=0))
        chance[node] = odds / odds.sum()
        inside += link * chance[node]
    assert_allclose(np.take_along_axis(chance, beliefs.community, axis=1), beliefs.chance)
    assert_allclose(found, inside)
    assert_allclose(volume, activity.T @ chance)


@pytest.mark.parametrize("ranks", [None, 4])
@pytest.mark.parametrize(
    ("options", "least"),
    [({}, 0.98), ({"p_in": 0.12, "seed": 3}, 0.86), ({"p_noise": 0.3, "noise_layers": 3}, 0.98)],
)
def test_planted_layers(planted, nmi, options, least, ranks):
    views, truth = planted(**options)
    result = detect(views, ranks=ranks)
    assert nmi(result.labels, truth) > least
    assert result.view_loadings.loc["noise 1"].max() < 0.01
    assert "'noise 1'" in result.notes[-1]
    assert sorted(result.view_loadings.loc["layer 1"].round()) == [0, 0, 1, 1]


@pytest.mark.parametrize(
    "options",
    [
        {"layers": 40, "shown_in": 10, "p_in": 0.06, "p_out": 0.01},
        {"layers": 30, "shown_in": 30, "p_in": 0.014, "p_out": 0.004},
    ],
)
def test_many_faint_layers_add_up(planted, nmi, options):
    views, truth = planted(**options)
    assert nmi(detect(views).labels, truth) > 0.9


def test_noise_costs_real_layers_little(nmi):
    sample = commdetect.load_dataset(shared("data/multiplex/aucs"))
    result = detect(sample.graph)
    noise = nx.relabel_nodes(nx.gnp_random_graph(61, 0.3, seed=0), dict(enumerate(result.nodes)))
    noisy = detect({**sample.graph, "noise": noise})
    assert nmi(noisy.labels, sample.truth) > nmi(result.labels, sample.truth) - 0.03 > 0.75
    assert noisy.details["views"].loc["noise", "weight"] < 0.01


@pytest.mark.parametrize(
    ("views", "useless"),
    [
        ([blocks(0.25, 0.02), measures(0)], 1),
        ([blocks(0.05, 0.05), measures(4)], 0),
        ([measures(4), measures(0, seed=1)], 1),
        ([blocks(0.05, 0.05), -blocks(0, 0.15, seed=1), blocks(0.1, 0.03, seed=2)], 0),
        ([blocks(0.2, 0.02), blocks(0.2, 0.02, seed=1), blocks(0.2, 0.02, np.sort(GROUPS))], 2),
    ],
    ids=["noisy table", "noisy graph", "tables", "repulsion", "outvoted"],
)
def test_the_useless_view_is_left_out(nmi, views, useless):
    result = detect(views)
    assert nmi(result.labels, TRUTH) > 0.93
    assert result.details["views"]["weight"].iloc[useless] < 0.05


def test_weak_views_add_up(nmi):
    graph, table = blocks(0.12, 0.025), measures(1.5)
    alone = [nmi(detect(view, ranks=4).labels, TRUTH) for view in (graph, table)]
    assert nmi(detect([graph, table], ranks=4).labels, TRUTH) > max(alone)


def test_views_that_split_the_nodes_differently_are_crossed(nmi):
    views = [blocks(0.2, 0.02, GROUPS // 2), measures(4, GROUPS % 2)]
    assert nmi(detect(views, ranks=4).labels, TRUTH) > 0.95


@pytest.mark.parametrize(
    ("splits", "seed"), [("ab", 0), ("ab", 1), ("ab", 2), ("ac", 0), ("aabb", 0)]
)
def test_crossed_layers_need_no_ranks(splits, seed):
    groups = {"a": GROUPS // 2, "b": GROUPS % 2, "c": np.arange(200) // 67}
    views = [blocks(0.2, 0.01, groups[x], 10 * seed + at) for at, x in enumerate(splits)]
    cells = pd.DataFrame(groups).groupby(sorted(set(splits))).groups.values()
    assert set(map(frozenset, detect(views, seed=seed).partition)) == set(map(frozenset, cells))


def test_a_few_heavy_edges_do_not_decide_a_layer(nmi):
    views = [blocks(0.15, 0.03, seed=seed).tolil() for seed in (0, 1)]
    for view in views:
        view[0, 1] = view[1, 0] = view[2, 3] = view[3, 2] = 1e5
    assert nmi(detect(views).labels, TRUTH) > 0.93


def test_units_and_threads_do_not_matter(planted):
    views, _ = planted(p_in=0.12)
    scaled = {**views, "layer 1": views["layer 1"] * 1e9}
    one, two = detect(views, n_jobs=1), detect(scaled, n_jobs=2)
    assert_allclose(one.memberships.toarray(), two.memberships.toarray())


def test_ranks_give_nested_levels(planted):
    fine, coarse = detect(planted()[0], ranks=(4, 2)).levels
    assert (len(fine.partition), len(coarse.partition)) == (4, 2)
    assert all(
        group <= coarse.partition[up]
        for group, up in zip(fine.partition, fine.parents, strict=True)
    )
    assert coarse.loadings["views"].shape == (3, 2)


@pytest.mark.parametrize("ranks", [None, 4])
def test_an_earlier_result_is_continued(ranks):
    views = [blocks(0.3, 0.02, seed=seed) for seed in (0, 1)]
    earlier = detect([view[:180, :180] for view in views], ranks=ranks)
    result = detect(views, start=earlier, seed=1)
    assert [result.labels[node] for node in range(200)] == [earlier.labels[g] for g in GROUPS]


@pytest.mark.parametrize("method", ["auto", "ism"])
@pytest.mark.parametrize(
    ("views", "expected"),
    [
        ([nx.Graph(), nx.Graph()], []),
        ([nx.empty_graph(2), nx.empty_graph(2)], [[0], [1]]),
        ([nx.path_graph(2), nx.empty_graph(3)], [[0, 1], [2]]),
        ([nx.complete_graph(6)] * 2, [list(range(6))]),
        ([nx.star_graph(5)] * 2, [list(range(6))]),
        ([nx.barbell_graph(4, 0), nx.Graph()], [[0, 1, 2, 3], [4, 5, 6, 7]]),
        ([nx.barbell_graph(4, 0), nx.complete_graph(4)], [[0, 1, 2, 3], [4, 5, 6, 7]]),
        (Features([[1.0, 2.0]]), [[0]]),
        (Features(np.ones((5, 2))), [list(range(5))]),
        (Features([[9, 0], [8, 1], [9, 1], [0, 9], [1, 8], [1, 9]]), [[0, 1, 2], [3, 4, 5]]),
        ([nx.barbell_graph(3, 0), Features(np.full((6, 2), np.nan))], [[0, 1, 2], [3, 4, 5]]),
        ([nx.barbell_graph(3, 0), Features(np.zeros((6, 2)))], [[0, 1, 2], [3, 4, 5]]),
    ],
)
def test_small_cases(method, views, expected):
    assert sorted(map(sorted, detect(views, method).partition)) == expected


@pytest.mark.parametrize("parts", [2, 3])
def test_networks_from_several_samples_keep_the_big_five_apart(parts):
    ratings = pd.read_csv(shared("data/ratings/bfi.csv"))
    networks = [commdetect.partial_correlation_network(ratings[at::parts]) for at in range(parts)]
    scales = [{f"{scale}{item}" for item in range(1, 6)} for scale in "ACENO"]
    assert sorted(detect(networks).partition, key=min) == scales


def test_faint_communities_that_held_out_edges_confirm_are_kept(planted, nmi):
    views, truth = planted(nodes=400, communities=8, p_in=0.13)
    result = detect(views)
    assert nmi(result.labels, truth) > 0.7
    assert not any("No structure" in note for note in result.notes)
