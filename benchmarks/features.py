"""The CPU time of every feature, at a usual size and at ten times it.

Run: python benchmarks/features.py [--nodes 10000] [--only WORD ...]

The graphs are LFR's, of mean degree 10, with text labels and two node attributes.
"""

import argparse
import os
import subprocess
import sys
import warnings
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib import pyplot
from sklearn.datasets import make_moons
from sklearn.preprocessing import normalize

import commdetect
from commdetect import detect, evaluate
from printing import table


class Inputs:
    """One graph in every form. Each is made when a feature first asks for it."""

    def __init__(self, nodes, folder):
        self.size, self.folder = nodes, Path(folder, str(nodes))
        self.folder.mkdir()
        self.rng = np.random.default_rng(0)

    def path(self, name):
        return str(self.folder / name)

    @cached_property
    def sample(self):
        return commdetect.load_dataset("lfr", nodes=self.size, degree=10, seed=5)

    @cached_property
    def scipy(self):
        return commdetect.as_graph(self.sample.graph).adjacency

    @cached_property
    def networkx(self):
        graph = nx.Graph()
        for node, age in enumerate(self.rng.integers(18, 80, self.size).tolist()):
            graph.add_node(f"n{node}", age=age, team=f"t{node % 20}")
        graph.add_edges_from(self.frame.itertuples(index=False))
        return graph

    @cached_property
    def igraph(self):
        return commdetect.as_graph(self.scipy).to_igraph()

    @cached_property
    def frame(self):
        ends = commdetect.as_graph(self.scipy).edges()[:2]
        return "n" + pd.DataFrame(dict(zip(("source", "target"), ends, strict=True))).astype(str)

    @cached_property
    def file(self):
        self.frame.to_csv(self.path("edges.csv"), index=False)
        return self.path("edges.csv")

    @cached_property
    def addresses(self):
        """The same file with labels of about 100 characters, which differ only at their ends."""
        prefix = "https://example.org/" + "a rather long path/" * 4
        (prefix + self.frame).to_csv(self.path("addresses.csv"), index=False)
        return self.path("addresses.csv")

    @cached_property
    def parquet(self):
        self.frame.to_parquet(self.path("edges.parquet"))
        return self.path("edges.parquet")

    @cached_property
    def arcs(self):
        graph = commdetect.as_graph(self.scipy)
        return commdetect.Graph.from_edges(graph.nodes, *graph.edges(), directed=True)

    @cached_property
    def changed(self):
        """The graph without one edge in a hundred."""
        graph = commdetect.as_graph(self.networkx)
        kept = self.rng.random(graph.n_edges) > 0.01
        return commdetect.Graph.from_edges(graph.nodes, *(part[kept] for part in graph.edges()))

    @cached_property
    def known(self):
        return {min(group): label for label, group in enumerate(self.sample.truth)}

    @cached_property
    def points(self):
        centres = 3 * self.rng.normal(size=(10, 20))
        return centres[np.arange(self.size) % 10] + self.rng.normal(size=(self.size, 20))

    @cached_property
    def plane(self):
        return make_moons(self.size, noise=0.08, random_state=0)[0]

    @cached_property
    def embeddings(self):
        centres = self.rng.normal(size=(30, 384)) / 2
        return normalize(
            centres[np.arange(self.size) % 30] + self.rng.normal(size=(self.size, 384))
        )

    @cached_property
    def ratings(self):
        traits = self.rng.normal(size=(self.size, 5)).repeat(5, axis=1)
        return pd.DataFrame((3 + traits + self.rng.normal(size=traits.shape)).round().clip(1, 5))

    @cached_property
    def result(self):
        result = detect(self.networkx)
        assert result.levels  # The other levels are fitted on first use.
        return result

    @cached_property
    def other(self):
        return detect(self.networkx, "fast-leiden", max_size=4)

    @cached_property
    def saved(self):
        self.result.save(self.path("saved"))
        return self.path("saved")


def found(data, *arguments, **options):
    """Building the sets is part of the user's wait."""
    return lambda: detect(data, *arguments, **options).communities


def through_networkx(algorithm, graph, backend="commdetect"):
    return partial(
        getattr(nx.community, f"{algorithm}_communities"), graph, seed=0, backend=backend
    )


def drawn(draw, result):
    return lambda: (draw(result).figure.canvas.draw(), pyplot.close("all"))


def command(*words):
    line = [sys.executable, "-m", "commdetect", *words]
    return partial(subprocess.run, line, check=True, capture_output=True)


# Each takes the inputs, and returns the call to time.
FEATURES = {
    "`detect`, from scipy": lambda x: found(x.scipy),
    "`detect`, from igraph": lambda x: found(x.igraph),
    "`detect`, from networkx": lambda x: found(x.networkx),
    "`detect`, from a DataFrame": lambda x: found(x.frame),
    "`read_graph`": lambda x: partial(commdetect.read_graph, x.file),
    "`read_graph`, long labels": lambda x: partial(commdetect.read_graph, x.addresses),
    "`read_graph`, Parquet": lambda x: partial(commdetect.read_graph, x.parquet),
    "all `levels`": lambda x: partial(getattr, detect(x.scipy), "levels"),
    "`ranks=20`": lambda x: found(x.scipy, ranks=20),
    "`max_size=10`": lambda x: found(x.scipy, max_size=10),
    "`min_size=50`": lambda x: found(x.scipy, min_size=50),
    "`known`": lambda x: found(x.scipy, known=x.known),
    "`directed=True`": lambda x: found(x.arcs, directed=True),
    "`Bipartite`": lambda x: found(commdetect.Bipartite(x.scipy)),
    "`start=`": lambda x: found(x.changed, start=x.result),
    "`track`, two graphs": lambda x: partial(commdetect.track, [x.result.graph, x.changed]),
    "`fast-leiden`": lambda x: found(x.scipy, "fast-leiden"),
    "networkx backend, Leiden": lambda x: through_networkx("leiden", x.networkx),
    "`summary`": lambda x: x.result.summary,
    "`summary`, communities of 4": lambda x: x.other.summary,
    "`community_graph`": lambda x: x.result.community_graph,
    "`changes`": lambda x: partial(x.other.changes, x.result),
    "`evaluate`, with another result": lambda x: partial(evaluate, x.result, x.other),
    "`from_labels`": lambda x: partial(commdetect.from_labels, x.scipy, x.sample.truth),
    "`predict`, 1% new nodes": lambda x: partial(
        x.result.predict, {at: [f"n{at}", f"n{at + 1}"] for at in range(x.size // 100)}
    ),
    "`annotate`, networkx": lambda x: partial(x.result.annotate, x.networkx),
    "`to_vertex_clustering`": lambda x: partial(detect(x.igraph).to_vertex_clustering, x.igraph),
    "`to_frame`": lambda x: x.result.to_frame,
    **{
        f"`export`, {name}": lambda x, name=name: partial(x.result.export, x.path(f"out.{name}"))
        for name in ("CSV", "Parquet", "JSON", "GraphML", "GEXF")
    },
    "`save`": lambda x: partial(x.result.save, x.path("out")),
    "`load`": lambda x: partial(commdetect.load, x.saved),
    "`report`": lambda x: partial(x.result.report, x.path("out.html"), confidence=False),
    "`confidence`": lambda x: lambda: x.result.best.assessment("posterior").confidence,
    "p-values": lambda x: lambda: x.result.best.assessment("posterior").p_values,
    "`level_summary`": lambda x: commdetect.load(x.saved).level_summary,
    "`node_summary`": lambda x: commdetect.load(x.saved).node_summary,
    "`split`": lambda x: partial(x.result.split, 0, ranks=2),
    "`merge`": lambda x: partial(x.result.merge, [0, 1]),
    "`local_community`": lambda x: partial(commdetect.local_community, x.result.graph, ["n0"]),
    "`plot.network`": lambda x: drawn(commdetect.plot.network, x.result),
    "`plot.adjacency`": lambda x: drawn(commdetect.plot.adjacency, x.result),
    "`stability`, 5 runs": lambda x: partial(commdetect.stability, x.scipy, 5, n_jobs=1),
    "`partial_correlation_network`, a node a person": lambda x: partial(
        commdetect.partial_correlation_network, x.ratings
    ),
    "`commdetect --help`": lambda x: command("--help"),
    "`commdetect detect karate`": lambda x: command("detect", "karate"),
    "`commdetect detect FILE`": lambda x: command("detect", x.file, "--out", x.path("out.csv")),
    "`commdetect evaluate SAVED`": lambda x: command("evaluate", x.saved),
    "`commdetect summary SAVED`": lambda x: command("summary", x.saved),
    "`commdetect nodes SAVED`": lambda x: command("nodes", x.saved),
    "`commdetect report SAVED`": lambda x: command("report", x.saved),
    "`commdetect local FILE`": lambda x: command("local", x.file, "n0"),
    "`commdetect compare FILE`": lambda x: command("compare", x.file, "-m", "auto", "--seeds", "1"),
}
HEAVIER = {
    "networkx's own Louvain": lambda x: through_networkx("louvain", x.networkx, "networkx"),
    "networkx backend, Louvain": lambda x: through_networkx("louvain", x.networkx),
    "`Features`, 20 columns": lambda x: found([commdetect.Features(x.points)]),
    "`Features`, 2 columns": lambda x: found([commdetect.Features(x.plane)]),
    "`Features`, 384 columns": lambda x: found([commdetect.Features(x.embeddings)]),
    "`network_difference`, 20 permutations": lambda x: partial(
        commdetect.network_difference, x.ratings[::2], x.ratings[1::2], 20, n_jobs=1
    ),
    "two layers": lambda x: found([x.networkx, x.changed]),
    **{
        f"`{method}`": lambda x, method=method: found(x.scipy, method)
        for method in ("dssnmf", "mulnmf", "fkm", "ism", "leiden", "louvain")
    },
    "`infomap`, one trial": lambda x: found(x.scipy, "infomap", trials=1),
}


def cpu_seconds(work):
    def clock():
        return process_time() + os.times().children_user + os.times().children_system

    started = clock()
    work()
    return clock() - started


def rows(features, nodes, only):
    with TemporaryDirectory() as folder:
        warm_up, usual, large = (Inputs(size, folder) for size in (nodes + 1, nodes, 10 * nodes))
        for name, prepare in features.items():
            if not only or any(word in name for word in only):
                prepare(warm_up)()  # Loads the kernels, but leaves no answer in a cache.
                first, second = (cpu_seconds(prepare(inputs)) for inputs in (usual, large))
                yield name, f"{first:.3f}", f"{second:.3f}", f"{second / first:.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=10_000)
    parser.add_argument("--only", nargs="+", default=[], metavar="WORD")
    arguments = parser.parse_args()
    pyplot.switch_backend("agg")
    warnings.filterwarnings("ignore", "Note: conversions to backend graphs")
    for title, features, nodes in (
        ("Features", FEATURES, arguments.nodes),
        ("Heavier methods", HEAVIER, arguments.nodes // 5),
    ):
        header = ["Feature", f"{nodes:,} nodes, s", f"{10 * nodes:,} nodes, s", "Growth"]
        table(title, header, rows(features, nodes, arguments.only))


if __name__ == "__main__":
    main()
