"""What a few known labels gain, and what a largest size costs.

Run: python benchmarks/steering.py known|max_size [--data FOLDER]

The peer for `max_size` needs `pip install -e ".[benchmarks]"`.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score

import commdetect
from labelled import graphs, is_partition
from printing import table
from speed import race

KNOWN_SHARE, MAX_SIZE = 0.05, 10


def spread(matrix, labels):
    """Label spreading (Zhou et al. 2004), from the labels that are not -1."""
    scale = sparse.diags_array(matrix.sum(axis=1) ** -0.5)
    step = scale @ matrix @ scale
    given = scores = commdetect.indicator(labels).toarray()
    for _ in range(60):
        scores = 0.9 * step @ scores + 0.1 * given
    return scores.argmax(axis=1)


def known_scores(sample):
    graph = commdetect.as_graph(sample.graph)
    groups = {node: label for label, members in enumerate(sample.truth) for node in members}
    truth = np.array([groups.get(node, -1) for node in graph.nodes])
    labelled = np.random.default_rng(0).permutation(np.flatnonzero(truth >= 0))
    told, hidden = np.split(labelled, [max(2, int(KNOWN_SHARE * len(labelled)))])
    known, given = {graph.nodes[row]: int(truth[row]) for row in told}, np.full_like(truth, -1)
    given[told] = truth[told]
    found = (
        spread(graph.adjacency, given),
        commdetect.detect(graph, "fast-leiden", known=known).best.primary,
        commdetect.detect(graph).best.primary,
        commdetect.detect(graph, known=known).best.primary,
    )
    return [adjusted_mutual_info_score(truth[hidden], labels[hidden]) for labels in found]


def known(folder):
    scores = [known_scores(sample) for _, sample in graphs(folder) if is_partition(sample.truth)]
    header = ["Graphs", "Label spreading", "fast-leiden", "auto without", "auto"]
    table("Known labels", header, [[len(scores), *np.mean(scores, axis=0).round(3)]])


def size_rows(name, matrix):
    from graspologic_native import hierarchical_leiden

    upper = sparse.triu(matrix, 1, format="coo")
    edges = [(str(u), str(v), w) for u, v, w in zip(upper.row, upper.col, upper.data, strict=True)]

    def peer():
        labels = np.arange(matrix.shape[0]) + matrix.shape[0]
        for entry in hierarchical_leiden(edges, max_cluster_size=MAX_SIZE + 1, seed=0):
            if entry.is_final_cluster:
                labels[int(entry.node)] = entry.cluster
        return labels

    def ours(method):
        return commdetect.detect(matrix, method, max_size=MAX_SIZE).best.primary

    methods = {method: partial(ours, method) for method in ("auto", "fast-leiden")}
    seconds, answers = race({"graspologic-native": peer, **methods}, 3)
    for method, labels in answers.items():
        inside = np.average(labels[upper.row] == labels[upper.col], weights=upper.data)
        ratio = seconds[method] / seconds["graspologic-native"]
        sizes = np.bincount(labels)
        yield name, method, sizes.max(), np.sum(sizes == 1), f"{inside:.3f}", f"{ratio:.2f}"


def max_size(folder):
    rows = []
    for name in ("cora", "as-internet", "dblp"):
        graph = commdetect.as_graph(commdetect.load_dataset(folder / name).graph)
        rows += size_rows(name, graph.adjacency)
    header = ["Graph", "Method", "Largest", "Single nodes", "Weight inside", "Time ratio"]
    table("A largest size", header, rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["known", "max_size"])
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared" / "data")
    arguments = parser.parse_args()
    {"known": known, "max_size": max_size}[arguments.job](arguments.data / "graphs")


if __name__ == "__main__":
    main()
