import tracemalloc
from types import SimpleNamespace

import networkx as nx
import numpy as np
import psutil
import pytest
from scipy.sparse import issparse

import commdetect
from commdetect import Context, detect
from commdetect_plugins.core import algebra
from commdetect_plugins.fkm import clustering
from commdetect_plugins.nmf import DSSNMF, RandomStart

pytestmark = pytest.mark.filterwarnings("error")

FACTORIZERS = ["dssnmf", "dsnmf", "mulnmf", "fkm"]
INITIALIZERS = ["louvain", "leiden", "mulnmf", "nndsvd", "random"]
each_factorizer = pytest.mark.parametrize("method", FACTORIZERS)
TINY = {
    "edge": nx.path_graph(2),
    "clique": nx.complete_graph(9),
    "star": nx.star_graph(8),
    "bipartite": nx.complete_bipartite_graph(3, 4),
    "square beside triangle": nx.disjoint_union(nx.cycle_graph(4), nx.cycle_graph(3)),
}


def groups(communities):
    return sorted(map(sorted, communities))


def runs_of(size, count):
    return [list(range(first, first + size)) for first in range(0, size * count, size)]


def assert_descends(result):
    assert result.converged
    for loss in (result.loss_history, *(v for k, v in result.details.items() if "loss" in k)):
        assert np.diff(loss).max(initial=0) <= 0


def nested_blocks():
    """Eight groups of 15 nodes, in four pairs, in two halves."""
    apart = np.bitwise_xor(*np.indices((8, 8)))
    rates = np.array([0.95, 0.25, 0.05, 0.05, 0.002, 0.002, 0.002, 0.002])[apart]
    return nx.stochastic_block_model([15] * 8, rates, seed=0)


@each_factorizer
@pytest.mark.parametrize("initializer", INITIALIZERS)
def test_every_start_suits_every_factorizer(method, initializer):
    result = detect(nested_blocks(), method, ranks=(8, 4, 2), initializer=initializer)
    assert_descends(result)
    assert [level.factor.shape[1] for level in result.levels] == [8, 4, 2]
    assert groups(result.levels[2].partition) == runs_of(60, 2)
    if initializer != "random":
        assert groups(result.levels[0].partition) == runs_of(15, 8)
        assert groups(result.levels[1].partition) == runs_of(30, 4)


@each_factorizer
@pytest.mark.parametrize("name", TINY)
def test_tiny_graphs_give_their_components(method, name):
    result = detect(TINY[name], method)
    assert_descends(result)
    assert groups(result.communities) == groups(nx.connected_components(TINY[name]))


@each_factorizer
@pytest.mark.parametrize("initializer", INITIALIZERS)
def test_ranks_up_to_the_node_count_descend(method, initializer):
    for graph in TINY.values():
        for ranks in (2, (len(graph), 1)):
            assert_descends(detect(graph, method, ranks=ranks, initializer=initializer))


@pytest.mark.parametrize("weights", ["fixed", "balanced"])
@pytest.mark.parametrize("solver", ["cd", "fpgm"])
@pytest.mark.parametrize("count", [6, 70])
def test_options_combine_on_dense_and_sparse_factors(count, solver, weights):
    graph = nx.ring_of_cliques(count, 5)
    result = detect(graph, "dssnmf", solver=solver, weights=weights, refit=True)
    assert_descends(result)
    assert issparse(result.best.factor) == (count == 70 and solver == "cd")
    assert groups(result.communities) == runs_of(5, count)


@each_factorizer
def test_the_recommended_level_is_not_lost_to_the_resolution_limit(method):
    result = detect(nx.ring_of_cliques(30, 5), method)
    assert len(result.levels[-1].communities) < 30
    assert groups(result.communities) == runs_of(5, 30)


@each_factorizer
@pytest.mark.parametrize("count", [6, 70])
def test_a_warm_start_places_new_nodes(method, count):
    graph = nx.ring_of_cliques(count, 5)
    before = detect(graph, method, ranks=(count, 3))
    graph.add_edges_from([("new", 2), ("new", 3), ("new", 4), ("far", "away")])
    after = detect(graph, start=before)
    assert_descends(after)
    assert after.labels["new"] == after.labels[2]
    assert all(after.labels[node] == label for node, label in before.labels.items())


@pytest.mark.parametrize("method", ["dssnmf", "dsnmf"])
@pytest.mark.parametrize("initializer", INITIALIZERS)
def test_negative_weights_repel(method, initializer):
    matrix = np.kron(np.array([[1, -2], [-2, 1]]), np.ones((5, 5)))
    result = detect(matrix, method, ranks=2, initializer=initializer)
    assert_descends(result)
    assert groups(result.communities) == runs_of(5, 2)


@pytest.mark.parametrize("ranks", [None, (3, 2)])
def test_a_graph_of_negative_edges_only_has_no_model(ranks):
    result = detect(np.eye(5) - 1, "dssnmf", ranks=ranks, refit=True)
    assert_descends(result)
    assert groups(result.communities) == runs_of(1, 5)


@each_factorizer
def test_a_heavy_self_loop_claims_no_community(method):
    graph = nx.barbell_graph(4, 0)
    graph.add_edge(0, 0, weight=1e6)
    assert groups(detect(graph, method, ranks=2).partition) == runs_of(4, 2)


@each_factorizer
def test_spare_columns_do_not_repeat_a_community(method):
    communities = groups(detect(TINY["square beside triangle"], method, ranks=3).communities)
    assert all(communities.count(community) == 1 for community in communities)


def test_refitting_leaves_each_node_only_its_strong_communities():
    graph = nx.planted_partition_graph(4, 20, 0.9, 0.02, seed=0)
    plain, refit = (detect(graph, "dssnmf", ranks=4, refit=flag) for flag in (False, True))
    assert np.count_nonzero(plain.best.factor) > np.count_nonzero(refit.best.factor) == 80


def test_fkm_lowers_the_fuzzifier_where_2_blurs_all_clusters():
    graph = nx.planted_partition_graph(5, 40, 0.3, 0.01, seed=0)
    assert len(detect(graph, "fkm", ranks=5, fuzzifier=2).partition) < 5
    assert groups(detect(graph, "fkm", ranks=5).partition) == runs_of(40, 5)


def test_sparse_fkm_is_the_dense_one_where_no_row_has_more_clusters_than_it_keeps(monkeypatch):
    graph = nx.planted_partition_graph(4, 40, 0.6, 0.15, seed=0)
    options = {"ranks": 4, "fuzzifier": 2, "max_iter": 20, "tol": 0.01}
    full = detect(graph, "fkm", **options)
    monkeypatch.setattr(clustering, "_MAX_DENSE_RANK", 0)
    monkeypatch.setattr(clustering, "_MAX_DENSE", 0)
    thin = detect(graph, "fkm", **options)
    np.testing.assert_allclose(thin.loss_history, full.loss_history)
    np.testing.assert_allclose(thin.best.factor.toarray(), full.best.factor)
    assert thin.best.relative_error == pytest.approx(full.best.relative_error)


def test_fkm_finds_many_communities_on_any_number_of_threads():
    sample = commdetect.load_dataset("planted-overlap", nodes=6000)
    one, three = (detect(sample.graph, "fkm", ranks=len(sample.truth), n_jobs=n) for n in (1, 3))
    assert (one.memberships != three.memberships).nnz == 0
    assert commdetect.evaluate(one, sample.truth, "f1")["f1"] > 0.95


@pytest.mark.parametrize(
    ("method", "ranks"), [("dssnmf", None), ("dssnmf", (70, 4)), ("mulnmf", 3), ("fkm", 3)]
)
def test_a_seed_gives_one_answer_on_any_number_of_threads(monkeypatch, method, ranks):
    monkeypatch.setattr(algebra, "_CHUNK_ROWS", 50)
    graph = nested_blocks()
    first, second = (detect(graph, method, ranks=ranks, seed=4, n_jobs=jobs) for jobs in (1, 3))
    assert first.loss_history == second.loss_history
    assert (first.memberships != second.memberships).nnz == 0


@pytest.mark.parametrize(("method", "ranks"), [("dssnmf", None), ("mulnmf", None), ("fkm", 1500)])
def test_high_ranks_take_no_dense_factor(method, ranks):
    graph = commdetect.as_graph(nx.ring_of_cliques(1500, 4))
    detect(graph, method, ranks=ranks)  # Compiling takes memory too.
    tracemalloc.start()
    try:
        result = detect(graph, method, ranks=ranks)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert result.levels[0].factor.shape == (6000, 1500)
    assert peak < 6000 * 1500 * 8 / 5  # A fifth of one dense factor.


@pytest.mark.parametrize(
    ("options", "alternative"),
    [
        ({"method": "fkm"}, "use dssnmf"),
        ({"method": "dssnmf", "solver": "fpgm"}, "solver='cd'"),
        ({"method": "dssnmf", "initializer": "nndsvd", "ranks": 200}, "initializer='louvain'"),
    ],
)
def test_dense_work_that_cannot_fit_is_refused(monkeypatch, options, alternative):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1e6))
    with pytest.raises(commdetect.GraphError, match=alternative):
        detect(nx.ring_of_cliques(200, 4), **options)


def test_every_sweep_reports_progress():
    graph, tasks = commdetect.as_graph(nested_blocks()), []
    context = Context(ranks=(8,), progress=lambda task, done, total: tasks.append(done))
    factors = DSSNMF().factorize(graph, RandomStart().initialize(graph, context), context)
    assert tasks == list(range(len(factors.loss)))


@each_factorizer
def test_running_out_of_iterations_warns(method):
    with pytest.warns(commdetect.ConvergenceWarning):
        result = detect(nested_blocks(), method, ranks=8, initializer="random", max_iter=2)
    assert not result.converged


@pytest.mark.parametrize(
    "options", [{}, {"p": 1.01}, {"p": 1.99, "beta": 500}, {"solver": "fpgm"}, {"refit": True}]
)
def test_a_penalty_that_leaves_nothing_is_refused(options):
    graph = nx.ring_of_cliques(4, 6)
    with pytest.raises(commdetect.OptionError, match=r"every membership to zero.* beta=0"):
        detect(graph, "dssnmf", ranks=4, **{"beta": 50} | options)
    result = detect(graph, "dssnmf", ranks=4, **options | {"beta": 0})
    assert list(map(len, result.communities)) == [6] * 4


def test_a_note_counts_the_columns_that_the_penalty_removed():
    graph = nx.disjoint_union(nx.complete_graph(30), nx.complete_graph(3))
    assert "1 of the 2 columns" in " ".join(detect(graph, "dssnmf", ranks=2, beta=5).notes)
    assert not detect(graph, "dssnmf", ranks=2).notes
