"""One graph on a real scheduler and two worker processes, all on loopback."""

import json
import time
from contextlib import contextmanager

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import commdetect
from commdetect import GraphError, OptionError, detect
from commdetect.cli import main

distributed = pytest.importorskip("distributed")
dask, dd = pytest.importorskip("dask"), pytest.importorskip("dask.dataframe")

NODES, SIZE = 1200, 40


@pytest.fixture(scope="module")
def client():
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set({"commdetect.local-edges": 1500, "distributed.worker.profile.enabled": 0}),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs=quiet,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def edges():
    """Planted groups, with text ids, weights, repeated edges, loops, a hub and a lone node."""
    rng, count = np.random.default_rng(0), 12 * NODES
    sources, targets = rng.integers(0, NODES, (2, count))
    targets = np.where(rng.random(count) < 0.8, sources // SIZE * SIZE + targets % SIZE, targets)
    targets[:600], sources[-1], targets[-1] = 0, NODES, NODES
    frame = "n" + pd.DataFrame({"source": sources, "target": targets}).astype(str)
    return frame.assign(weight=rng.uniform(100, 300, count))


@pytest.fixture(scope="module")
def found(client, edges):
    return detect(spread(edges), "fast-leiden", scheduler=client, passes=True)


def spread(frame, partitions=3):
    return dd.from_pandas(frame, partitions)


def modularity(edges, labels):
    return commdetect.evaluate(commdetect.from_labels(edges, labels), metrics="modularity")[
        "modularity"
    ]


def assert_connected(edges, result):
    graph = nx.from_pandas_edgelist(edges)
    for level in result.levels:
        assert all(nx.is_connected(graph.subgraph(nodes)) for nodes in level.partition)


@contextmanager
def on_reaching(task, action):
    """Take the place of the progress bar, and act once, two rounds into that task."""
    pending = [action]

    @contextmanager
    def bar(_):
        yield lambda *report: pending.pop()() if report[:2] == (task, 2) and pending else None

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("commdetect.sharding.job.progress_bar", bar)
        yield
    assert not pending


def test_leiden_is_as_good_as_on_one_machine_and_connected(found, edges):
    local = detect(edges, "fast-leiden")
    assert found.details["modularity"][-1] == pytest.approx(modularity(edges, found.labels))
    assert found.details["modularity"][-1] > modularity(edges, local.labels) - 0.005
    assert len(found.levels) > 1
    assert {f"n{NODES}"} in found.partition
    assert found.data.n_edges == local.data.n_edges
    assert_connected(edges, found)


def test_the_summary_equals_one_from_the_edges(found, edges):
    for depth in (0, -1):
        own = found.summary(depth)
        local = commdetect.from_labels(edges, found.levels[depth].labels).summary()
        local = local.set_index("id").sort_index()
        for column in ("size", "density", "conductance"):
            assert own[column].tolist() == pytest.approx(local[column].tolist(), 1e-5, nan_ok=True)
    assert own.leaders.tolist() == local.leaders.tolist()


def test_a_result_is_saved_and_exported_without_its_edges(found, tmp_path):
    found.save(tmp_path / "saved")
    loaded = commdetect.load(tmp_path / "saved")
    pd.testing.assert_frame_equal(loaded.at_level(0).summary(), found.summary(0))
    loaded.export(tmp_path / "out.csv")
    table = pd.read_csv(tmp_path / "out.csv").query("best")
    assert dict(zip(table.node, table.community, strict=True)) == found.labels
    loaded.rename({0: "first"}).export(tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text())["levels"][-1]["names"][0] == "first"
    assert "confidence" not in [*table, *loaded.to_frame(confidence=True)]
    assert len(loaded.to_frame()) == len(found.levels) * len(found.nodes)


@pytest.mark.parametrize(
    "use",
    [
        lambda result, _: result.best.confidence,
        lambda result, _: result.node_summary(),
        lambda result, _: result.level_summary(),
        lambda result, _: result.summary(significance=True),
        lambda result, _: result.community_graph(),
        lambda result, _: result.predict({"new": ["n1"]}),
        lambda result, _: result.merge([0, 1]),
        lambda result, _: result.split(0),
        lambda result, _: result.annotate(),
        lambda result, _: commdetect.evaluate(result, metrics="modularity"),
        lambda result, _: detect([("n1", "n2")], "auto", start=result),
        lambda result, _: detect(result.data),
        lambda result, folder: result.report(folder / "page.html"),
        lambda result, folder: result.export(folder / "graph.graphml"),
    ],
)
def test_what_needs_the_edges_says_so(found, use, tmp_path):
    with pytest.raises(GraphError, match="needs the edges, which stayed on the cluster"):
        use(found, tmp_path)
    assert not list(tmp_path.iterdir())


def test_the_default_finds_the_planted_groups_from_the_command_line(
    client, edges, tmp_path, capsys
):
    numbers = edges[["source", "target"]].map(lambda label: int(label[1:]))
    numbers.assign(day=numbers.index % 3).to_parquet(tmp_path / "edges", partition_cols=["day"])
    command = ["detect", str(tmp_path / "edges"), "--scheduler", client.scheduler.address]
    assert main([*command, "--save", str(tmp_path / "saved")]) == 0
    assert "overlap is left out" in capsys.readouterr().out
    result = commdetect.load(tmp_path / "saved")
    truth = {node: node // SIZE for node in result.nodes}
    assert commdetect.evaluate(result, truth, "ari")["ari"] > 0.99
    assert_connected(numbers, result)


def test_the_default_finds_nothing_in_a_random_graph(client):
    ends = np.random.default_rng(0).integers(0, 48, (400, 2))
    with dask.config.set({"commdetect.local-edges": 300}):
        result = detect(spread(pd.DataFrame(ends, columns=["source", "target"])), scheduler=client)
    assert (result.verdict, result.best.n_communities) == ("no structure", 1)


def test_a_table_that_fits_the_client_gets_the_ordinary_answer(client, edges):
    small = edges.head(1500).rename(columns={"weight": "calls"})
    result, local = (
        detect(spread(small), scheduler=client, weight="calls"),
        detect(small, weight="calls"),
    )
    assert (result.communities, result.options) == (local.communities, local.options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "leiden"}, "use one of: auto, fast-leiden"),
        ({"method": "fast-leiden", "theta": 0.1}, "theta does not work on a cluster"),
        ({"initializer": "leiden"}, "initializer does not work on a cluster"),
        *(
            ({name: value}, f"{name} does not work on a cluster")
            for name, value in [("ranks", 3), ("directed", True), ("known", {1: 2}), ("tol", 0.5)]
        ),
    ],
)
def test_options_are_refused_before_the_scheduler_is_asked(edges, options, message):
    with pytest.raises(OptionError, match=message):
        detect(spread(edges), scheduler=object(), **options)


@pytest.mark.parametrize("flags", [["--report", "a.html"], ["-o", "a.gexf"], ["--start", "a"]])
def test_flags_are_refused_before_the_scheduler_is_asked(flags, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["detect", "edges", "--scheduler", "", *flags]) == 1
    assert "does not work with --scheduler" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("weight", -1.0, "finite and not negative, but one is -1"),
        ("target", None, "A target in the column 'target' is empty"),
        ("source", " ", "An id is empty"),
        ("layer", "work", "holds layers"),
    ],
)
def test_a_fault_in_the_table_is_named(client, edges, column, value, message):
    faulty = edges.head(1600).copy()
    faulty.loc[len(faulty) - 2, column] = value
    with pytest.raises(commdetect.CommdetectError, match=message):
        detect(spread(faulty), scheduler=client)


def test_ctrl_c_frees_the_cluster(client, edges):
    def interrupt():
        raise KeyboardInterrupt

    with on_reaching("Moving nodes", interrupt), pytest.raises(KeyboardInterrupt) as held:
        detect(spread(edges), "fast-leiden", scheduler=client)
    deadline = time.monotonic() + 30
    while client.cluster.scheduler.tasks and time.monotonic() < deadline:
        time.sleep(0.05)
    assert held.traceback  # As in a notebook, it still refers to the run's futures.
    assert not client.cluster.scheduler.tasks


def test_neither_partitions_nor_the_death_of_a_worker_change_the_answer(client, edges, found):
    with on_reaching("Refining", client.cluster.workers[0].process.process._process.kill):
        again = detect(spread(edges, 17), "fast-leiden", scheduler=client, passes=True)
    assert [level.labels for level in again.levels] == [level.labels for level in found.levels]
