import os
import time
from functools import partial
from types import SimpleNamespace

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import commdetect
from commdetect import Factors, FileError, Method, OptionError, compare
from commdetect.comparison.running import Comparison

pytestmark = pytest.mark.usefixtures("_shared_workers")
BARBELL = nx.relabel_nodes(nx.barbell_graph(4, 0), dict(enumerate([7, 0, 5, 2, 3, 6, 1, 4])))
HALVES = [{7, 0, 5, 2}, {3, 6, 1, 4}]
QUICK = {"metrics": ["f1", "modularity"], "seeds": 1, "n_jobs": 1}


class Stripes(Method):
    name = "stripes"
    takes_ranks = True
    count: int = 3

    def run(self, data, context):
        count = context.ranks[0] if context.ranks else self.count
        data.adjacency.data[:] = 0
        return Factors.from_labels(np.arange(data.n_nodes) % count)


@pytest.fixture
def stripes():
    yield commdetect.register(Stripes)
    commdetect.unregister(Stripes)


def test_a_row_for_each_run_has_the_scores_of_detect_and_evaluate(stripes, capsys):
    methods = [("stripes", {"count": [2, 5]}), "louvain(resolution=[0.5, 2])"]
    settings = QUICK | {"seeds": [3, 8], "n_jobs": 2, "shuffle": False}
    frame = compare(["karate", BARBELL], methods, **settings)
    assert len(frame) == len(frame.groupby(["dataset", "method", "seed"])) == 16
    assert set(frame["dataset"]) == {"karate", "graph 2"}
    assert set(frame["status"]) == {"ok"}
    assert (frame["time_s"] > 0).all()
    assert frame["f1"].isna().tolist() == [False] * 8 + [True] * 8
    for row in frame[frame["dataset"] == "karate"].itertuples():
        karate = commdetect.load_dataset("karate")
        name, options = "louvain", {"resolution": row.method__resolution}
        if row.method.startswith("stripes"):
            name, options = "stripes", {"count": int(row.method__count)}
        result = commdetect.detect(karate.graph, name, seed=row.seed, **options)
        assert row.n_communities == len(result.communities)
        assert row.f1 == commdetect.evaluate(result, karate.truth, "f1")["f1"]
        # Stripes wipes its input, which must reach neither the scores nor the next run.
        assert row.modularity == pytest.approx(
            nx.community.modularity(karate.graph, result.partition)
        )
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("stripes(count=5)", " ± ", "Mean ranks", "No method"))


def test_the_table_says_who_was_told_k(stripes):
    def told(graph, ranks=1):
        return {node: node % ranks for node in graph}

    datasets = {"known": (BARBELL, HALVES), "unknown": BARBELL}
    methods = ["stripes", "stripes(ranks=4)", told, "louvain"]
    frame = compare(datasets, methods, ranks="truth", **QUICK)
    assert frame["n_communities"].tolist() == [2, 4, 2, 2, 3, 4, 1, 2]
    assert frame["k_given"].tolist() == [True, True, True, False, False, True, False, False]
    (run, _) = Comparison(datasets, "stripes(ranks=truth)", seeds=1)._runs
    assert run.trial.call.ranks == (2,)
    table = commdetect.comparison.summary_table(frame)
    assert table["k given"].tolist() == ["yes", "yes", "yes", "cannot", "no", "yes", "no", "cannot"]


def test_functions_are_scored_on_what_they_return():
    methods = {
        "generator": lambda graph: iter(HALVES),
        "labels": lambda graph: {node: node in HALVES[0] for node in graph},
        "cdlib": lambda graph: SimpleNamespace(communities=[list(half) for half in HALVES]),
        "igraph": lambda graph: igraph.Graph.from_networkx(graph).community_multilevel(),
        "partial": partial(nx.community.louvain_communities, seed=5),
        "networkx.community.greedy_modularity_communities": {"resolution": 1},
        "one half": lambda graph: HALVES[:1],
        "none found": lambda graph: [],
        "strangers": lambda graph: [{0, 1, "x"}],
        "nothing": lambda graph: None,
    }
    frame = compare((BARBELL, HALVES), methods, **QUICK)
    assert frame["f1"][:6].tolist() == [1] * 6
    assert frame["n_communities"][6:8].tolist() == [1, 0]
    assert frame["f1"][6:8].tolist() == [0.75, 0]
    relies_on_names = frame["notes"].str.contains("their own names")
    assert frame["method"][relies_on_names].tolist() == ["generator", "labels", "cdlib", "one half"]
    assert frame["reason"][8:].str.contains("Return groups of the graph's own nodes").all()


def test_functions_get_the_seed_and_the_weights_but_not_the_truth():
    def peek(graph, seed):
        raise ValueError((seed, np.random.rand(), graph.nodes[0], graph.edges[0, 1]))  # noqa: NPY002

    (reason,) = compare("karate", peek, **QUICK | {"seeds": [4]})["reason"]
    assert reason == f"ValueError: {(4, np.random.RandomState(4).rand(), {}, {'weight': 4.0})}"


def test_a_methods_imports_count_for_neither_memory_nor_timeout(tmp_path, monkeypatch):
    (tmp_path / "ponderous.py").write_text("import time; time.sleep(1.2); kept = b'x' * 90_000_000")
    monkeypatch.syspath_prepend(tmp_path)

    def importing(graph):
        import ponderous  # noqa: F401

        return [set(graph)]

    (run,) = compare("karate", importing, timeout=1, **QUICK).itertuples()
    assert run.status == "ok"
    assert run.peak_memory_mb < 20


def test_failures_become_rows_and_the_rest_go_on(capsys, monkeypatch):
    monkeypatch.setattr("commdetect.execution.worker._WARM_UP_SECONDS", 0)
    methods = {
        "raises": lambda graph: 1 / 0,
        "crashes": lambda graph: os._exit(3),
        "hangs": lambda graph: time.sleep(600),
        "works": lambda graph: HALVES,
    }
    frame = compare([(BARBELL, HALVES)], methods, timeout=1, **QUICK)
    assert frame["status"].tolist() == ["error", "crashed", "timeout", "ok"]
    assert frame["f1"].isna().tolist() == [True, True, True, False]
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("ZeroDivisionError", "code 3", "timeout of 1 s"))


def test_a_method_for_one_graph_gets_the_sum_of_the_layers_and_the_table_says_so():
    layers = [BARBELL, BARBELL.subgraph(HALVES[1])]
    frame = compare([(layers, HALVES)], ["louvain", "leiden"], **QUICK)
    assert frame["f1"].tolist() == [1, 1]
    assert frame["notes"].str.contains("summed").tolist() == [True, False]


def test_labels_are_distinct_and_two_matrices_are_views():
    matrix = nx.to_numpy_array(BARBELL)
    datasets = ["lfr(nodes=200, mixing=[.1, .2])", "karate", "karate", (matrix, matrix)]
    planned = Comparison(datasets, [lambda graph: 1, lambda graph: 2, Stripes(count=2)])
    assert [case.label for case in planned.cases] == [
        *("lfr(nodes=200, mixing=0.1)", "lfr(nodes=200, mixing=0.2)"),
        *("karate", "karate #2", "graph 5"),
    ]
    assert planned.cases[-1].truth is None
    assert [one.label for one in planned.variants] == ["lambda", "lambda #2", "stripes(count=2)"]


def test_the_main_metric_suits_the_truth():
    mains = [
        next(iter(Comparison(name, "leiden").evaluators))
        for name in ("karate", "planted-overlap", "florentine")
    ]
    assert mains == ["ami", "onmi", "modularity"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"datasets": "karat"}, "Did you mean 'karate'"),
        ({"datasets": []}, "no data set"),
        ({"datasets": "lfr(mixing=2)"}, r"Data set lfr\(mixing=2\)"),
        ({"datasets": "florentine", "metrics": "ami"}, "ami needs known communities"),
        ({"datasets": "florentine", "ranks": "truth"}, "needs known communities"),
        ({"methods": "leidn"}, "Did you mean 'leiden'"),
        ({"methods": "leiden(resolutoin=1)"}, "Did you mean 'resolution'"),
        ({"methods": "leiden(resolution=[1, -1])"}, "resolution=-1"),
        ({"methods": "leiden(resolution=[])"}, "grid for resolution is empty"),
        ({"methods": "leiden(resolution=1"}, "Cannot read"),
        ({"methods": "leiden(seed=1)"}, "same seeds"),
        ({"methods": "leiden(ranks=2)"}, "does not take ranks"),
        ({"methods": "networkx.nothing"}, "cannot be imported"),
        ({"methods": nx.community.k_clique_communities}, "missing a required argument: 'k'"),
        ({"metrics": "amy"}, "Did you mean 'ami'"),
        ({"metrics": {"seed": "ami"}}, "column 'seed' already"),
        ({"against": "louvain"}, "No method has the label 'louvain'"),
        ({"methods": "sklearn.cluster.KMeans(n_inti=2)"}, "Did you mean 'n_init'"),
        ({"seeds": 0}, "seeds=0"),
        ({"seeds": [1, 1]}, "distinct"),
        ({"timeout": 0}, "timeout=0"),
        ({"ranks": "true"}, "'truth'"),
        ({"scheduler": 5}, "neither an address"),
    ],
)
def test_a_slip_is_refused_before_anything_runs(changes, message):
    with pytest.raises((OptionError, FileError), match=message):
        compare(**{"datasets": "karate", "methods": "leiden"} | changes)


def test_the_advice_for_a_table_of_users_and_items_works():
    table = pd.DataFrame({"user": [1, 1, 2, 3, 3], "item": [2, 3, 1, 4, 5]})
    for call in partial(compare, [table]), partial(commdetect.detect, {"ratings": table}):
        with pytest.raises(commdetect.GraphError, match=r"as_graph\(table, bipartite=True\)"):
            call()
    assert commdetect.as_graph(table, bipartite=True).n_nodes == 8
