"""A real scheduler and two worker processes, all on loopback."""

import os
import pickle
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import pandas as pd
import pytest

import commdetect
from commdetect import compare
from commdetect.execution import map_tasks

distributed = pytest.importorskip("distributed")
LOOPBACK = "127.0.0.1"


@pytest.fixture
def cluster(tmp_path):
    no_dashboard = {"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
    with (
        distributed.LocalCluster(
            n_workers=0, host=LOOPBACK, dashboard_address=None, scheduler_kwargs=no_dashboard
        ) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        command = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address]
        command += ["--host", LOOPBACK, "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"]
        command += ["--no-nanny", "--nthreads", "1"]
        workers = [subprocess.Popen(command, cwd=tmp_path) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            yield client, {worker.pid: worker for worker in workers}
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_scores_equal_the_local_ones_although_a_worker_is_killed_halfway(cluster, tmp_path):
    client, workers = cluster
    trap, caught = tmp_path / "trap", tmp_path / "caught"

    def trapped(graph, seed):
        if seed == 3 and len(graph) == 34 and trap.exists():
            trap.write_text(str(os.getppid()))
            trap.rename(caught)
            time.sleep(600)
        return nx.community.asyn_lpa_communities(graph, seed=seed)

    class Scattered(commdetect.Method):
        name = "scattered"

        def run(self, data, context):
            return commdetect.Factors.from_labels(context.rng.integers(3, size=data.n_nodes))

    def crashing(graph, seed):
        return os._exit(1) if (seed, len(graph)) == (0, 77) else [set(graph)]

    study = ["karate", "les-miserables"], ["scattered", trapped, crashing]
    settings = {"seeds": 6, "metrics": ["f1", "modularity"], "quiet": True}
    commdetect.register(Scattered)
    try:
        local = compare(*study, n_jobs=1, **settings)
        trap.touch()
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(compare, *study, scheduler=client.scheduler.address, **settings)
            while not (caught.exists() or running.done()):
                time.sleep(0.05)
            workers[int(caught.read_text())].kill()
            remote = running.result(timeout=120)
    finally:
        commdetect.unregister(Scattered)
    assert local["status"].value_counts().to_dict() == {"ok": 35, "crashed": 1}
    usage = ["time_s", "peak_memory_mb"]
    pd.testing.assert_frame_equal(
        remote.drop(columns=usage), local.drop(columns=usage), check_exact=True
    )


def test_a_graph_goes_to_each_worker_once(cluster):
    client, _ = cluster
    scheduler, sent = client.cluster.scheduler, []

    class Scales(distributed.SchedulerPlugin):
        def transition(self, key, start, finish, *more, **named):
            if finish == "processing":
                sent.append(len(pickle.dumps(scheduler.tasks[key].run_spec)))

    scheduler.add_plugin(Scales())
    sample = commdetect.load_dataset("planted-overlap", nodes=4000)
    size = len(pickle.dumps(commdetect.as_graph(sample.graph)))

    def where(graph):
        raise ValueError(os.getppid())

    frame = compare([sample.graph], where, seeds=20, scheduler=client, quiet=True)
    assert frame["reason"].nunique() == 2
    received = client.run(
        lambda dask_worker: sum(t["total"] for t in dask_worker.transfer_incoming_log)
    )
    assert size < sum(sent) + sum(received.values()) < 2.2 * size
    assert map_tasks(pow, 2, range(5), scheduler=client) == [1, 2, 4, 8, 16]
    children = client.run(lambda dask_worker: dask_worker.monitor.proc.children() == [])
    assert all(children.values())


def test_a_worker_with_other_packages_is_refused_before_and_after_the_start(cluster, tmp_path):
    client, _ = cluster
    (tmp_path / "scipy-0.1.dist-info").mkdir()  # The workers look in their own folder first.
    (tmp_path / "scipy-0.1.dist-info/METADATA").write_text("Name: scipy\nVersion: 0.1\n")
    with pytest.raises(commdetect.OptionError, match=r"has scipy 0\.1 \(here "):
        compare("karate", "louvain", scheduler=client, quiet=True)

    client.run = lambda *_, **__: {}  # As if the workers had joined after the first check.
    with pytest.raises(commdetect.OptionError, match=r"has scipy 0\.1 \(here "):
        compare("karate", "louvain", scheduler=client, quiet=True)
    del client.run

    client.run(lambda: sys.modules.update(commdetect=None))
    with pytest.raises(commdetect.OptionError, match="has no commdetect"):
        compare("karate", "louvain", scheduler=client, timeout=1, quiet=True)
