"""What users are promised of `detect(G)` with no options."""

from itertools import pairwise

import networkx as nx
import numpy as np
import pytest

import commdetect
from commdetect_plugins.auto.graph.consensus import without_arbitrary_cuts
from support import shared


def score(result, truth, metric="ami", level=None):
    return commdetect.evaluate(result, truth, [metric], level=level)[metric]


def best_score(result, truth):
    return max(score(result, truth, level=depth) for depth in range(len(result.levels)))


@pytest.mark.parametrize("seed", range(3))
def test_a_ring_of_cliques_gives_the_cliques(seed):
    result = commdetect.detect(nx.ring_of_cliques(30, 5), seed=seed)
    assert sorted(map(sorted, result.communities)) == np.arange(150).reshape(30, 5).tolist()


@pytest.mark.parametrize(
    "graph",
    [
        nx.gnm_random_graph(2000, 10_000, seed=0),
        nx.gnm_random_graph(200, 4000, seed=0),
        nx.gnm_random_graph(10_000, 60_000, seed=0),
        nx.barabasi_albert_graph(1000, 4, seed=0),
        nx.complete_graph(6),
        nx.star_graph(9),
    ],
    ids=["sparse", "dense", "large", "scale-free", "complete", "star"],
)
def test_a_graph_without_structure_is_one_community_and_says_so(graph):
    result = commdetect.detect(graph)
    assert len(result.communities) == 1
    assert "No structure was found" in repr(result)
    assert "No structure was found" in repr(commdetect.detect(graph, start=result))


def test_random_weights_are_no_structure_either():
    graph, rng = nx.gnm_random_graph(1000, 8000, seed=0), np.random.default_rng(0)
    nx.set_edge_attributes(graph, {edge: rng.lognormal() for edge in graph.edges}, "weight")
    assert len(commdetect.detect(graph).communities) == 1


def test_communities_that_barely_pay_for_their_labels_are_still_found():
    graph = nx.planted_partition_graph(2, 1000, 0.0075, 0.0022, seed=1)
    result = commdetect.detect(graph)
    assert result.details["evidence"] < 0.3 * 2000 * np.log(2)
    assert score(result, graph.graph["partition"]) > 0.6


def test_a_clique_planted_in_noise_is_found():
    graph = nx.gnm_random_graph(1000, 5000, seed=0)
    graph.add_edges_from(nx.complete_graph(25).edges)
    assert any(set(range(25)) <= c and len(c) < 40 for c in commdetect.detect(graph).communities)


def test_factions_are_found_from_negative_edges_alone():
    graph = nx.gnm_random_graph(120, 700, seed=0)
    enemies = nx.bipartite.random_graph(60, 60, 0.2, seed=0)
    graph.add_edges_from(enemies.edges, weight=-1)
    assert score(commdetect.detect(graph), [set(range(60)), set(range(60, 120))]) > 0.95


@pytest.mark.parametrize("overlap", [0, 0.3])
def test_overlap_is_found_where_it_was_planted_and_nowhere_else(overlap):
    sample = commdetect.load_dataset("planted-overlap", nodes=2000, overlap=overlap, mixing=0.3)
    result = commdetect.detect(sample.graph)
    assert score(result, sample.truth, "onmi") > 0.88
    assert len(result.best.overlapping) / 2000 == pytest.approx(overlap, abs=0.2 * overlap + 0.002)


@pytest.mark.parametrize("ranks", [None, 2])
@pytest.mark.parametrize(("size", "shared_nodes"), [(4, 1), (6, 2), (8, 3), (20, 5)])
def test_two_cliques_share_their_common_nodes(size, shared_nodes, ranks):
    cliques = [set(range(size)), set(range(size - shared_nodes, 2 * size - shared_nodes))]
    graph = nx.compose_all(map(nx.complete_graph, cliques))
    assert sorted(commdetect.detect(graph, ranks=ranks).communities, key=min) == cliques


def test_leaves_do_not_inherit_their_hubs_overlap():
    graph = nx.windmill_graph(2, 12)
    graph.add_edges_from([(0, "leaf"), (0, "twig")])
    assert commdetect.detect(graph).best.overlapping == [0]


def test_a_hub_is_in_all_of_its_cliques():
    level = commdetect.detect(nx.windmill_graph(4, 6)).best
    assert [len(community) for community in level.communities] == [6] * 4
    np.testing.assert_allclose(level.memberships[[0]].toarray(), 0.25, atol=0.02)


def test_both_levels_of_a_planted_hierarchy_are_found():
    sample = commdetect.load_dataset("hierarchical")
    result = commdetect.detect(sample.graph)
    assert all(best_score(result, truth) > 0.95 for truth in (sample.truth, *sample.coarser_truths))


@pytest.mark.parametrize("ranks", [None, (20, 8, 3)])
def test_levels_nest_strictly(ranks):
    result = commdetect.detect(nx.random_geometric_graph(600, 0.08, seed=0), ranks=ranks)
    assert len(result.levels) > 2
    for fine, coarse in pairwise(result.levels):
        assert [fine.parents[label] for label in fine.primary] == coarse.primary.tolist()


@pytest.mark.parametrize("seed", range(10))
def test_every_level_has_exactly_its_rank(seed):
    result = commdetect.detect(nx.random_labeled_tree(80, seed=seed), ranks=(62, 42, 9))
    assert [len(level.partition) for level in result.levels] == [62, 42, 9]


def test_a_random_start_gives_sound_coarse_levels():
    sample = commdetect.load_dataset("hierarchical")
    coarse = sample.coarser_truths[0]
    ranks = len(sample.truth), len(coarse)
    result = commdetect.detect(sample.graph, ranks=ranks, initializer="random")
    assert score(result, coarse, level=1) > 0.9


def test_the_answer_does_not_depend_on_the_threads():
    graph = commdetect.load_dataset("planted-overlap", nodes=3000).graph
    one, many = (commdetect.detect(graph, n_jobs=n_jobs).to_frame() for n_jobs in (1, 4))
    assert one.equals(many)


def test_surplus_components_share_one_community_and_spoil_no_other():
    graph = nx.disjoint_union_all([nx.ring_of_cliques(3, 12), *[nx.path_graph(2)] * 9])
    assert sorted(map(len, commdetect.detect(graph, ranks=4).partition)) == [12, 12, 12, 18]


def test_one_run_on_the_primary_school_has_the_classes_and_the_grades():
    folder = shared("data/graphs/primary-school")
    result = commdetect.detect(commdetect.read_graph(folder / "edges.txt"))
    for name in ("communities.txt", "communities_coarse.txt"):
        assert best_score(result, commdetect.read_truth(folder / name)) >= 0.95


def test_a_stray_group_does_not_join_the_communities_that_share_it():
    labels = np.repeat(np.int32([0, 1, 2]), [50, 50, 4])
    other = np.where(labels == 2, np.arange(104) % 2, labels).astype(np.int32)
    joined = without_arbitrary_cuts(labels, other[None])
    assert sorted(np.bincount(joined)) == [50, 54]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("sizes", "inside", "siblings"), [([40] * 6, 0.8, 0.3), ([200, 50, 20, 20], 0.4, 0.03)]
)
def test_told_k_neither_wastes_labels_nor_cuts_the_largest_block(sizes, inside, siblings, seed):
    blocks = np.arange(len(sizes))
    chances = np.where(blocks[:, None] // 2 == blocks // 2, siblings, 0.02)
    np.fill_diagonal(chances, inside)
    graph = nx.stochastic_block_model(sizes, chances.tolist(), seed=seed)
    assert score(commdetect.detect(graph, ranks=len(sizes)), graph.graph["partition"]) > 0.95
