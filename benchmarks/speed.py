"""The speed and memory of the default method and of fast-leiden, as ratios from one run.

Run: python benchmarks/speed.py [--nodes 100000] [--data FOLDER]

The peers need `pip install -e ".[benchmarks]"`. Peak memory is read on Linux.
"""

import argparse
import multiprocessing
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

import igraph as ig
import numpy as np
from scipy import sparse

import commdetect
from commdetect_plugins.leiden import FastLeiden
from printing import table

ROUNDS = 5


def planted(nodes):
    return commdetect.load_dataset("planted-overlap", nodes=nodes, community_size=100)


def race(contestants, rounds=ROUNDS):
    """Return each one's median seconds and last answer. They take turns, to share the noise."""
    seconds, answers = {name: [] for name in contestants}, {}
    for _ in range(rounds):
        for name, work in contestants.items():
            started = time.perf_counter()
            answers[name] = work()
            seconds[name].append(time.perf_counter() - started)
    return {name: median(times) for name, times in seconds.items()}, answers


def ours(graph, **options):
    result = commdetect.detect(graph, **options)
    assert result.communities  # Building the sets is part of the user's wait.
    return result


def peer_rows(sample):
    import infomap
    import networkit

    graph = commdetect.as_graph(sample.graph).to_igraph()
    del graph.es["weight"]
    edges = graph.get_edgelist()
    own = networkit.GraphFromCoo(tuple(np.array(edges, dtype=np.uint64).T.copy()), n=graph.vcount())

    def plm(threads):
        networkit.setNumberOfThreads(threads)
        return networkit.community.PLM(own, refine=True).run().getPartition().getVector()

    def mapped():
        model = infomap.Infomap(silent=True, two_level=True)
        model.add_links(edges)
        modules = model.run().modules()
        return [modules.get(node, 0) for node in range(graph.vcount())]

    def leiden():
        return graph.community_leiden("modularity", n_iterations=2).membership

    seconds, answers = race(
        {
            "igraph Leiden, 2 iterations": leiden,
            "auto": lambda: ours(graph),
            "auto, one thread": lambda: ours(graph, n_jobs=1),
            "NetworKit PLM": lambda: plm(multiprocessing.cpu_count()),
            "NetworKit PLM, one thread": lambda: plm(1),
        }
    )
    slow_seconds, slow_answers = race({"Infomap": mapped}, rounds=1)
    seconds, answers = seconds | slow_seconds, answers | slow_answers
    # Overlapping NMI is symmetric, so a peer's labels can take the truth's place.
    truth = as_result(sample)
    for name, answer in answers.items():
        found = (
            answer.communities if isinstance(answer, commdetect.Result) else dict(enumerate(answer))
        )
        quality = commdetect.evaluate(truth, found, ["onmi"])["onmi"]
        ratio = seconds[name] / seconds["igraph Leiden, 2 iterations"]
        yield name, f"{seconds[name]:.2f}", f"{ratio:.2f}", f"{quality:.3f}"


def as_result(sample):
    """Return the planted communities as a result."""

    class Planted(commdetect.Method):
        name = "planted"

        def run(self, data, context):
            members = [[data.index[v] for v in group if v in data.index] for group in sample.truth]
            columns = np.repeat(np.arange(len(members)), list(map(len, members)))
            table = sparse.csr_array((np.ones(len(columns)), (np.concatenate(members), columns)))
            return commdetect.Factors([commdetect.Layer(table)])

    return commdetect.detect(sample.graph, Planted)


def scale_rows(small, large):
    seconds, answers = race(
        {"small": lambda: ours(small.graph), "large": lambda: ours(large.graph)}, 3
    )
    for name, sample in (("small", small), ("large", large)):
        quality = commdetect.evaluate(answers[name], sample.truth, ["onmi"])["onmi"]
        with TemporaryDirectory() as folder:
            sparse.save_npz(path := Path(folder, "graph.npz"), sample.graph, compressed=False)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                peak = pool.submit(peak_bytes, path).result()
        size = f"{sample.graph.shape[0]:,} nodes, {sample.graph.nnz // 2:,} edges"
        ratio = seconds[name] / seconds["small"]
        yield size, f"{seconds[name]:.2f}", f"{ratio:.1f}", f"{peak / 1e9:.2f}", f"{quality:.3f}"


def peak_bytes(path):
    ours(sparse.load_npz(path))
    return peak_so_far()


def peak_so_far():
    # Unlike getrusage, this does not count what the parent process held.
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024


def varied_graphs(data, sample):
    labelled = [data / "graphs" / name for name in ("football", "cora", "blogcatalog", "dblp")]
    for folder in [*labelled, *sorted(data.glob("large/*"))] if data.is_dir() else ():
        graph = commdetect.read_graph(next(folder.glob("edges.txt*")))
        yield folder.name, commdetect.as_graph(graph, weight=None).to_igraph()
    yield "planted overlap", commdetect.as_graph(sample.graph).to_igraph()
    random.seed(0)
    yield "geometric", ig.Graph.GRG(200_000, 0.0045)
    yield "preferential attachment", ig.Graph.Barabasi(200_000, 5)


def varied_row(name, graph):
    """Time from a scipy matrix to the main communities; igraph starts from its own graph."""
    matrix = commdetect.as_graph(graph, weight=None).adjacency

    def detect(*method, **options):
        return lambda: commdetect.detect(matrix, *method, **options).best.primary

    seconds, answers = race(
        {
            "peer": lambda: graph.community_leiden("modularity", n_iterations=2).membership,
            "fast": detect("fast-leiden"),
            "auto": detect(),
            "levels": lambda: list(commdetect.detect(matrix).levels),
        },
        ROUNDS if graph.ecount() > 100_000 else 51,
    )
    fast, auto, levels = (seconds[x] / seconds["peer"] for x in ("fast", "auto", "levels"))
    gap = graph.modularity(answers["fast"]) - graph.modularity(answers["peer"])
    serial = (serial_share(detect(method, n_jobs=8)) for method in ("fast-leiden", "auto"))
    ratios = f"{fast:.3f} ({gap:+.3f})", f"{auto:.2f}", f"{levels:.2f}", ", ".join(serial)
    return name, f"{graph.ecount():,}", f"{seconds['peer']:.2g}", *ratios


def serial_share(work):
    """Run on one thread, and return the share of the time outside the steps that threads share.

    Comparing thread counts would mislead where two logical cores are one physical core.
    """
    shared = []

    def in_turn(_, function, items):
        earlier, started = len(shared), time.perf_counter()
        outputs = [function(item) for item in items]
        if len(outputs) > 1:
            shared[earlier:] = [time.perf_counter() - started]  # It includes any nested step.
        return outputs

    def once():
        shared.clear()
        started = time.perf_counter()
        work()
        return 1 - sum(shared) / (time.perf_counter() - started)

    with patch.object(commdetect.Context, "map", in_turn):
        return f"{median(once() for _ in range(3)):.2f}"


def update_row(name, graph):
    """Replace a thousandth of the edges a hundred times, and compare with fresh searches."""
    ends, n, rng = np.array(graph.get_edgelist()), graph.vcount(), np.random.default_rng(0)
    result = commdetect.detect(commdetect.as_graph(graph).adjacency, "fast-leiden")
    gaps, searches, calls = [], [], []
    for step in range(100):
        changed = rng.choice(len(ends), len(ends) // 1000, replace=False)
        ends[changed] = rng.choice(ends.ravel(), (len(changed), 2))
        now = commdetect.Graph.from_edges(list(range(n)), *ends.T).unweighted()
        result, *updating = timed_search(now, "update", start=result)
        if step % 10 == 3:
            fresh, *searching = timed_search(now, "run", method="fast-leiden", seed=step)
            scores = [commdetect.evaluate(x, None, ["modularity"]) for x in (result, fresh)]
            gaps.append(scores[0]["modularity"] - scores[1]["modularity"])
            searches.append(updating[0] / searching[0])
            calls.append(updating[1] / searching[1])
    figures = f"{median(searches):.2f}", f"{median(calls):.2f}"
    return name, *figures, f"{min(gaps):+.4f}", f"{gaps[-1]:+.4f}"


def timed_search(graph, step, **options):
    """Return the result, and the seconds inside that step of fast-leiden and in the whole call."""
    search, inside = getattr(FastLeiden, step), []

    def timed(*arguments):
        started = time.perf_counter()
        found = search(*arguments)
        inside.append(time.perf_counter() - started)
        return found

    with patch.object(FastLeiden, step, timed):
        started = time.perf_counter()
        result = commdetect.detect(graph, **options)
    return result, inside[0], time.perf_counter() - started


def command_rows():
    def run(*words, **variables):
        command, env = [sys.executable, "-m", "commdetect", *words], os.environ | variables
        return lambda: subprocess.run(command, check=True, capture_output=True, env=env)

    seconds, _ = race({"--help": run("--help"), "detect karate": run("detect", "karate")})
    with TemporaryDirectory() as empty:
        first = run("detect", "karate", NUMBA_CACHE_DIR=empty)
        seconds |= race({"detect karate, the first time": first}, rounds=1)[0]
    return ((f"commdetect {words}", f"{value:.2f}") for words, value in seconds.items())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=100_000)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared" / "data")
    arguments = parser.parse_args()
    nodes = arguments.nodes
    ours(planted(5000).graph)
    sample = planted(nodes)
    title = f"{nodes:,} nodes, {sample.graph.nnz // 2:,} edges"
    table(title, ["Method", "Seconds", "× Leiden", "Overlapping NMI"], peer_rows(sample))
    header = ["Graph", "Edges", "Leiden, s", "fast-leiden", "auto", "All levels", "Serial shares"]
    graphs = list(varied_graphs(arguments.data, sample))
    table("Times over igraph's Leiden", header, (varied_row(*case) for case in graphs))
    header = ["Graph", "Search", "Whole call", "Worst gap in modularity", "Last gap"]
    rows = (update_row(*case) for case in graphs if 100_000 < case[1].ecount() < 800_000)
    table("Updates of fast-leiden, over fresh searches", header, rows)
    table("Start-up", ["Command", "Seconds"], command_rows())
    header = ["Graph", "Seconds", "Ratio", "Peak GB", "Overlapping NMI"]
    table("Ten times the size", header, scale_rows(sample, planted(10 * nodes)))


if __name__ == "__main__":
    main()
