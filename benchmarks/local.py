"""The F1 and the time of local_community, beside NetworKit's best local method on each graph.

Run: python benchmarks/local.py FOLDER... [--queries 100]

Each folder holds a labelled graph. A query is a random member of a random community of three
nodes or more. NetworKit's best is chosen afterwards, for each graph, among its eight growing
methods and four of them started from a clique.
"""

import argparse
import time
from pathlib import Path

import networkit as nk
import numpy as np
import pandas as pd

import commdetect
from printing import table
from trust import blocks

# A peer that takes longer than this for its queries is left out.
MAX_SECONDS = 5
BLOCKS = (100, 20, 10, 0.3), (20, 100, 16, 0.4), (8, 500, 20, 0.2), (4, 32, 16, 0.4)


def planted():
    for mixing, degree in (0.2, 10), (0.4, 15), (0.6, 25):
        sample = commdetect.load_dataset("lfr", nodes=5000, mixing=mixing, degree=degree, seed=3)
        yield f"LFR, mixing {mixing}, degree {degree}", sample.graph, sample.truth
    for count, size, degree, mixing in BLOCKS:
        yield f"{count} blocks of {size}", *blocks(count, size, degree, mixing, seed=3)


def peers(graph):
    sources, targets, weights = graph.edges()
    edges = weights, (sources.astype(np.uint64), targets.astype(np.uint64))
    own, scd = nk.GraphFromCoo(edges, n=graph.n_nodes, weighted=graph.is_weighted), nk.scd
    growing = {
        "GCE M": scd.GCE(own, "M"),
        "LFM": scd.LFMLocal(own, 1.0),
        "LTE": scd.LocalTightnessExpansion(own),
        "TCE": scd.TCE(own),
    }
    cliques = scd.CliqueDetect(own)
    yield from growing.items()
    yield from ((f"clique + {x}", scd.CombinedSCD(own, cliques, growing[x])) for x in growing)
    yield "GCE L", scd.GCE(own, "L")
    yield "LocalT", scd.LocalT(own)
    yield "TwoPhaseL", scd.TwoPhaseL(own)
    yield "PageRankNibble", scd.PageRankNibble(own, 0.1, 1e-4)


def scored(expand, queries):
    """Return the mean F1, and the CPU milliseconds of each query."""
    scores, times = [], []
    for seed, true in queries:
        began = time.process_time()
        found = set(expand(seed))
        times.append(1000 * (time.process_time() - began))
        scores.append(2 * len(found & true) / (len(found) + len(true)))
        if sum(times) > 1000 * MAX_SECONDS:
            return np.nan, times
    return np.mean(scores), times


def measured(graph, truth, count):
    """Return our score and times, and those of each peer."""
    graph, rng = commdetect.as_graph(graph), np.random.default_rng(1)
    truth = [sorted(graph.index[node] for node in own) for own in truth if len(own) >= 3]
    queries = [(int(rng.choice(truth[at])), set(truth[at])) for at in rng.choice(len(truth), count)]

    def ours(seed):
        return map(graph.index.get, commdetect.local_community(graph, [graph.nodes[seed]]))

    ours(0)  # Loads the kernels, and sums the weights.
    theirs = {peer: scored(method.expandOneCommunity, queries) for peer, method in peers(graph)}
    return scored(ours, queries), theirs


def rows(cases, count):
    own, others = [], []
    for name, graph, truth in cases:
        (score, times), theirs = measured(graph, truth, count)
        own.append(score)
        others.append(pd.Series({peer: theirs[peer][0] for peer in theirs}))
        best = others[-1].idxmax()
        spans = (f"{np.mean(each):.1f}, {max(each):.0f}" for each in (times, theirs[best][1]))
        yield name, f"{score:.3f}", f"{others[-1][best]:.3f}", best, *spans
    means = pd.DataFrame(others).mean(skipna=False)
    yield "Mean, by one method", f"{np.mean(own):.3f}", f"{means.max():.3f}", means.idxmax(), "", ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="*", help="Without any, planted graphs.")
    parser.add_argument("--queries", type=int, default=100)
    arguments = parser.parse_args()
    nk.setNumberOfThreads(1)
    samples = ((path.name, commdetect.load_dataset(path)) for path in arguments.folders)
    cases = ((name, x.graph, x.truth) for name, x in samples) if arguments.folders else planted()
    header = ["Graph", "F1", "NetworKit's", "by", "ms: mean, most", "NetworKit's"]
    table("local_community", header, rows(cases, arguments.queries))


if __name__ == "__main__":
    main()
