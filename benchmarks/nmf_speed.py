"""The speed of dssnmf: at fixed ranks beside karateclub, and without ranks on DBLP.

Run: python benchmarks/nmf_speed.py [--karateclub PYTHON] [--data FOLDER]

karateclub pins old libraries, so give it an environment of its own and pass that interpreter:

    pip install networkx scikit-learn pandas gensim pygsp python-louvain tqdm six decorator \\
        python-Levenshtein
    pip install --no-deps karateclub==1.3.3
"""

import argparse
import json
import resource
import subprocess
import sys
import time
import warnings
from pathlib import Path
from statistics import median

import networkx as nx
import numpy as np
from sklearn.metrics import normalized_mutual_info_score

from printing import table

BLOCKS, SIZE, DEGREE, MIXING = 10, 1000, 20, 0.3
SEEDS = range(3)
# Our ranks, the peer, and how many times faster we mean to be.
PEERS = [((32, 10), "DANMF", 20), ((10,), "SymmNMF", 5)]


def planted(seed):
    rates = np.full((BLOCKS, BLOCKS), DEGREE * MIXING / (SIZE * (BLOCKS - 1)))
    np.fill_diagonal(rates, DEGREE * (1 - MIXING) / (SIZE - 1))
    return nx.stochastic_block_model([SIZE] * BLOCKS, rates, seed=seed)


def labels_of(method, graph, ranks):
    if method == "dssnmf":
        import commdetect

        return commdetect.detect(graph, "dssnmf", ranks=ranks).levels[-1].labels
    from karateclub import DANMF, SymmNMF

    model = DANMF(layers=ranks) if method == "DANMF" else SymmNMF(dimensions=ranks[0], rho=1)
    with warnings.catch_warnings(action="ignore"):
        model.fit(graph)
    return model.get_memberships()


def at_fixed_ranks(method, ranks):
    """Return the median seconds from a networkx graph to labels, and the mean NMI."""
    labels_of(method, nx.ring_of_cliques(20, 5), ranks)  # Imports and kernels are not timed.
    seconds, scores, nodes = [], [], np.arange(BLOCKS * SIZE)
    for seed in SEEDS:
        graph = planted(seed)
        started = time.perf_counter()
        labels = labels_of(method, graph, ranks)
        seconds.append(time.perf_counter() - started)
        scores.append(normalized_mutual_info_score(nodes // SIZE, [labels[v] for v in nodes]))
    return median(seconds), np.mean(scores)


def without_ranks(path):
    """Return a table row for a whole run, from the file to the communities."""
    started = time.perf_counter()
    import commdetect

    result = commdetect.detect(commdetect.read_graph(path), "dssnmf")
    count = len(result.communities)
    seconds = time.perf_counter() - started
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    ranks = ", ".join(str(level.factor.shape[1]) for level in result.levels)
    met = result.converged and seconds < 120 and peak < 3
    return ranks, count, f"{seconds:.0f}", f"{peak:.2f}", "yes" if met else "NO"


def in_new_process(python, function, *arguments):
    call = json.dumps([function.__name__, arguments])
    return json.loads(subprocess.check_output([python, __file__, "--call", call]).splitlines()[-1])


def peer_rows(karateclub):
    for ranks, peer, target in PEERS:
        ours, our_score = in_new_process(sys.executable, at_fixed_ranks, "dssnmf", ranks)
        yield ["dssnmf", ranks, f"{ours:.2f}", f"{our_score:.3f}", 1, ""]
        if karateclub:
            theirs, score = in_new_process(karateclub, at_fixed_ranks, peer, ranks)
            yield [peer, ranks, f"{theirs:.2f}", f"{score:.3f}", f"{theirs / ours:.1f}", target]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--karateclub", help="a Python interpreter that has karateclub")
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared/data")
    parser.add_argument("--call", type=json.loads, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.call:
        name, arguments = args.call
        print(json.dumps(globals()[name](*arguments)))
        return

    title = f"{BLOCKS} planted blocks of {SIZE:,} nodes, degree {DEGREE}, mixing {MIXING}"
    header = ["Method", "Ranks", "Seconds", "NMI", "Time ÷ dssnmf's", "Target"]
    table(title, header, peer_rows(args.karateclub))
    if not args.karateclub:
        print("\nPass --karateclub to measure DANMF and SymmNMF too.")
    path = args.data / "graphs/dblp/edges.txt.gz"
    if path.exists():
        header = ["Ranks", "Recommended", "Seconds", "Peak GB", "Under 120 s and 3 GB"]
        row = in_new_process(sys.executable, without_ranks, str(path))
        table("dssnmf without ranks on DBLP", header, [row])
    else:
        print(f"\nDBLP was skipped: there is no {path}.")


if __name__ == "__main__":
    main()
