import inspect
import os
import re
import subprocess
import sys
from fractions import Fraction
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest

from commdetect import GraphError
from commdetect.integrations import networkx_backend

ALGORITHMS = [x for x in ("louvain", "leiden") if hasattr(nx.community, f"{x}_communities")]
# Since 3.7, networkx has a Leiden of its own, whose default is CPM.
HAS_METRIC = "leiden" in ALGORITHMS and (
    "metric" in inspect.signature(nx.community.leiden_communities).parameters
)
with_metric = pytest.mark.skipif(not HAS_METRIC, reason="It needs networkx 3.7.")


@pytest.fixture(params=ALGORITHMS)
def algorithm(request):
    return request.param


def call(algorithm, output, graph, **options):
    metric = {"metric": "modularity"} if algorithm == "leiden" and HAS_METRIC else {}
    function = getattr(nx.community, f"{algorithm}_{output}")
    return function(graph, **{"backend": "commdetect", "seed": 0} | metric | options)


def communities(algorithm, graph, **options):
    return call(algorithm, "communities", graph, **options)


def test_networkxs_own_tests_pass(tmp_path):
    modules = [f"networkx.algorithms.community.tests.test_{x}" for x in ALGORITHMS]
    # The tests also call functions that only networkx has, such as modularity.
    settings = {"NETWORKX_TEST_BACKEND": "commdetect", "NETWORKX_FALLBACK_TO_NX": "1"}
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--pyargs", *modules],
        cwd=tmp_path,
        env=os.environ | settings,
        capture_output=True,
        text=True,
        check=False,
    )
    assert re.search(r"^\d+ passed, [48] xfailed\b", run.stdout, re.M), run.stdout


def test_importing_networkx_loads_only_the_description():
    code = "import sys, networkx; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name for name in loaded if name.startswith(("commdetect", "numpy", "pydantic"))} == {
        "commdetect",
        "commdetect.integrations",
        "commdetect.integrations.networkx_info",
    }


@pytest.mark.parametrize("kind", [nx.Graph, nx.MultiGraph])
def test_partitions_nest_and_gain_modularity(algorithm, kind):
    graph = kind(nx.powerlaw_cluster_graph(600, 2, 0.5, seed=0))
    graph.add_nodes_from(["alone", ("also", "alone")])
    levels = list(call(algorithm, "partitions", graph, seed=3))
    assert len(levels) > 2
    for fine, coarse in pairwise(levels):
        assert nx.community.modularity(graph, fine) < nx.community.modularity(graph, coarse)
        assert all(any(part <= whole for whole in coarse) for part in fine)
    assert levels[-1] == communities(algorithm, graph, seed=3)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiDiGraph])
@pytest.mark.parametrize("resolution", [0.5, 2])
def test_louvain_is_as_modular_as_networkxs(kind, resolution):
    graph = kind(nx.scale_free_graph(500, seed=0))
    ours = communities("louvain", graph, resolution=resolution)
    theirs = nx.community.louvain_communities(graph, resolution=resolution, seed=0)
    scores = [nx.community.modularity(graph, x, resolution=resolution) for x in (ours, theirs)]
    assert scores[0] > scores[1] - 0.01


def test_louvain_uses_direction():
    # Arcs from those who mostly send to those who mostly receive are no surprise.
    graph = nx.DiGraph([(0, 1), (1, 0), (2, 3), (3, 2)])
    graph.add_edges_from([(0, 2), (0, 3), (1, 2), (1, 3)], weight=3)
    assert communities("louvain", graph) == [{0, 1}, {2, 3}]
    assert communities("louvain", nx.MultiGraph(graph.edges(data=True))) == [{0, 1, 2, 3}]


def test_the_threshold_ends_louvain():
    graph = nx.path_graph(200)
    first = communities("louvain", graph, max_level=1)
    assert communities("louvain", graph, threshold=0.9) == first != communities("louvain", graph)


def test_only_the_named_attribute_is_a_weight(algorithm):
    graph = nx.barbell_graph(4, 0)
    graph.edges[3, 4].update({"Weight": 100, ("any", "key"): 100})
    assert {3, 4} in communities(algorithm, graph, weight=("any", "key"))
    for weight in ("weight", "absent"):
        assert communities(algorithm, graph, weight=weight) == [{0, 1, 2, 3}, {4, 5, 6, 7}]


@pytest.mark.filterwarnings("error")
def test_each_call_sees_the_graph_as_it_is_now(algorithm, monkeypatch):
    monkeypatch.setattr(nx.config, "warnings_to_ignore", set())
    graph, cliques = nx.barbell_graph(4, 0), [{0, 1, 2, 3}, {4, 5, 6, 7}]
    assert communities(algorithm, graph) == cliques
    graph[3][4]["weight"] = 100
    assert {3, 4} in communities(algorithm, graph)
    assert communities(algorithm, graph, weight=None) == cliques
    view = nx.subgraph_view(graph)
    assert {3, 4} in communities(algorithm, view)
    graph.remove_edge(3, 4)
    assert communities(algorithm, view) == cliques


def test_the_loop_of_a_lone_node_counts_in_the_null_model(algorithm):
    graph = nx.barbell_graph(4, 0)
    graph.add_edge(8, 8, weight=1000)
    assert communities(algorithm, graph) == [set(range(8)), {8}]


def test_extremes(algorithm):
    graph = nx.disjoint_union(nx.barbell_graph(4, 0), nx.path_graph(3))
    assert communities(algorithm, graph, resolution=0) == [set(range(8)), {8, 9, 10}]
    assert communities(algorithm, graph, resolution=1000) == [{node} for node in graph]
    assert communities(algorithm, nx.Graph()) == []
    assert communities(algorithm, nx.Graph([(0, 0)])) == [{0}]


@pytest.mark.parametrize("seeded", [int, np.random.default_rng, np.random.RandomState])
def test_each_kind_of_seed_decides_the_answer(algorithm, seeded):
    ring = nx.cycle_graph(200)
    first, again, other = (
        communities(algorithm, ring, seed=seeded(seed), n_jobs=jobs)
        for seed, jobs in ((1, 1), (1, 2), (2, 1))
    )
    assert first == again != other


def test_a_bad_weight_is_named_each_time(algorithm):
    graph = nx.Graph([("a", "b", {"weight": "heavy"})])
    for _ in range(2):
        with pytest.raises(GraphError, match=r"\('a', 'b'\) has weight 'heavy'"):
            communities(algorithm, graph)


@with_metric
@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiDiGraph])
@pytest.mark.parametrize(("metric", "resolution"), [("cpm", 2), ("cpm", 20), ("modularity", 2)])
def test_leiden_is_as_good_as_networkxs(kind, metric, resolution):
    graph, rng = kind(nx.scale_free_graph(150, seed=0)), np.random.default_rng(0)
    for *_, attributes in graph.edges(data=True):
        attributes["weight"] = 30 * rng.random()
    quality = nx.community.constant_potts_model if metric == "cpm" else nx.community.modularity
    options = {"metric": metric, "resolution": resolution}
    ours, theirs = (
        quality(graph, communities("leiden", graph, backend=x, **options), resolution=resolution)
        for x in ("commdetect", "networkx")
    )
    assert ours > theirs - 0.02 * abs(theirs)


@with_metric
@pytest.mark.parametrize(("kind", "least"), [(nx.Graph, 1), (nx.DiGraph, 2)])
def test_by_default_a_pair_must_outweigh_the_resolution(kind, least):
    graph = kind()
    graph.add_weighted_edges_from([(0, 1, least), (2, 3, 1.01 * least), (4, 5, 70)])
    found = nx.community.leiden_communities(graph, backend="commdetect")
    assert found == [{0}, {1}, {2, 3}, {4, 5}]


@with_metric
def test_theta_is_in_units_of_weight():
    def first_level(unit, theta):
        graph = nx.Graph()
        graph.add_weighted_edges_from((at, at + 1, unit * (2 + at % 2)) for at in range(99))
        return communities("leiden", graph, theta=theta, max_level=1)

    assert first_level(1, 0.001) != first_level(1, 8) == first_level(128, 1024)


@pytest.mark.parametrize(
    ("weight", "options"),
    [
        (1, {"resolution": -1}),
        (1, {"resolution": np.inf}),
        (1, {"resolution": Fraction(1, 2)}),
        (1, {"resolution": np.float32(0.5), "max_level": np.int64(1)}),
        (1, {"weight": lambda *_: 2}),
        (Fraction(1, 3), {}),
        (np.array(2.0), {}),
        (np.nan, {}),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_what_works_without_the_backend_works_with_it_first(algorithm, weight, options):
    if algorithm == "leiden" and not HAS_METRIC:
        pytest.skip("This networkx has no Leiden of its own.")
    graph = nx.barbell_graph(4, 0)
    graph.edges[0, 1]["weight"] = weight
    assert communities(algorithm, graph, backend=None, **options)
    with nx.config(backend_priority=["commdetect"]):
        found = communities(algorithm, graph, backend=None, **options)
    assert nx.community.is_partition(graph, found)
    assert len(communities(algorithm, nx.Graph(graph.edges))) == 2


def test_a_parameter_of_a_later_networkx_is_handed_back():
    assert "novel" in networkx_backend.can_run("louvain_communities", (nx.Graph(),), {"novel": 1})
