"""What a reader of the DSSNMF paper looks for on a result."""

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array

import commdetect
from commdetect import detect
from commdetect_plugins.nmf import problem

GRAPH = nx.les_miserables_graph()


def dense(matrix):
    return csr_array(matrix).toarray()


def misfits(result):
    """Return each layer's ‖finer − factor @ mixing‖²."""
    factors = [dense(level.factor) for level in result.levels]
    finer = [result.graph.unit_scaled().adjacency.toarray(), *factors]
    return [
        ((target - factor @ dense(mixing)) ** 2).sum()
        for target, factor, mixing in zip(finer, factors, result.mixings, strict=False)
    ]


@pytest.mark.parametrize("most_dense_rank", [0, 64], ids=["sparse", "dense"])
def test_the_mixings_give_mulnmfs_loss(monkeypatch, tmp_path, most_dense_rank):
    monkeypatch.setattr(problem, "_MAX_DENSE_RANK", most_dense_rank)
    graph = nx.compose(nx.empty_graph(["alone"]), GRAPH)
    result = detect(graph, "mulnmf", ranks=(30, 6, 2), normalize=False)
    assert [mixing.shape for mixing in result.mixings] == [(30, 78), (6, 30), (2, 6)]
    assert sum(misfits(result)) / 2 == pytest.approx(result.loss_history[-1])
    result.save(tmp_path / "saved")
    assert misfits(commdetect.load(tmp_path / "saved")) == misfits(result)


def test_the_mixings_give_dssnmfs_loss_after_communities_are_renumbered():
    first = detect(GRAPH, "dssnmf", ranks=(8, 3), normalize=False)
    result = detect(GRAPH, start=first)
    loss, path = 0, np.eye(len(GRAPH))
    terms = (
        result.levels,
        result.mixings,
        misfits(result),
        *map(result.details.get, ["lambda", "gamma"]),
    )
    for level, mixing, misfit, weight, gamma in zip(*terms, strict=True):
        path = mixing @ path
        asymmetry = ((level.factor - path.T) ** 2).sum()
        loss += weight * (misfit / 2 + gamma * asymmetry / 2 + 0.02 * (level.factor**1.4).sum())
    assert loss == pytest.approx(result.loss_history[-1])


@pytest.mark.parametrize("options", [{}, {"refit": True}])
def test_mixings_are_in_the_graphs_own_units(options):
    hubs = nx.complete_graph(30)
    graph = nx.disjoint_union_all([hubs, hubs, nx.complete_graph(10)])
    result = detect(graph, "dssnmf", ranks=(3, 2), **options)
    fine, coarse = (dense(level.factor) for level in result.levels)
    assert misfits(result)[0] < 1.05 * len(graph)  # The missing diagonal costs 1 a node.
    assert misfits(result)[1] < 0.5 * (fine**2).sum()
    assert coarse.shape == (70, 2)


@pytest.mark.usefixtures("_shared_workers")
def test_a_kept_result_has_its_mixings_in_the_users_order():
    methods = [("mulnmf", {"ranks": (6, 2), "normalize": False})]
    runs = commdetect.compare(
        [GRAPH], methods, seeds=1, metrics="modularity", keep=True, quiet=True
    )
    result = runs["result"][0]
    assert sum(misfits(result)) / 2 == pytest.approx(result.loss_history[-1])


def test_other_methods_have_no_mixings():
    assert detect(GRAPH, "fast-leiden").mixings is None


def test_a_mixing_of_the_wrong_shape_is_blamed_on_its_plugin():
    class Careless(commdetect.Method):
        name = "careless"

        def run(self, data, context):
            column = np.ones((data.n_nodes, 1))
            return commdetect.Factors([commdetect.Layer(column, mixing=column)])

    with pytest.raises(commdetect.PluginError, match=r"mixing of shape \(77, 1\), not \(1, 77\)"):
        detect(GRAPH, Careless)


@pytest.mark.parametrize("method", ["dssnmf", "mulnmf", "fkm"])
def test_restarts_keep_the_least_loss(method):
    one, five = (detect(GRAPH, method, ranks=9, initializer="random", restarts=n) for n in (1, 5))
    losses = five.details["restart_losses"]
    assert len(set(losses)) == 5
    assert (losses[0], min(losses)) == (one.loss_history[-1], five.loss_history[-1])


@pytest.mark.parametrize("initializer", ["louvain", "label-propagation"])
def test_restarts_keep_the_ranks_of_the_first_fit(initializer):
    graph = nx.gnm_random_graph(80, 200, seed=0)
    one, five = (detect(graph, "dssnmf", initializer=initializer, restarts=n) for n in (1, 5))
    assert [x.factor.shape for x in five.levels] == [x.factor.shape for x in one.levels]
    assert five.best_index == one.best_index
    assert five.loss_history[-1] <= one.loss_history[-1]
