"""Tables of features: points alone, features beside links, and 100,000 points beside peers.

Usage: python benchmarks/points.py [points] [attributed] [scale] [embeddings] [--data FOLDER]

scale needs scanpy. Its version 1.11 fails with pynndescent 0.8, and works with 0.5.13.
embeddings needs evoc. Set NUMBA_NUM_THREADS=1, or the CPU time includes its threads' waiting.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

import commdetect
import printing
from commdetect import Features, detect

PARTS = ("points", "attributed", "scale", "embeddings")
SEEDS = range(3)


def score(data, truth, *method, **options):
    """Return the mean AMI, or overlapping NMI where the known groups overlap."""
    metric = "onmi" if sum(map(len, truth)) > len(set().union(*truth)) else "ami"
    results = (detect(data, *method, seed=seed, **options) for seed in SEEDS)
    return np.mean([commdetect.evaluate(result, truth, [metric])[metric] for result in results])


def on_points(sample):
    chosen = kneighbors_graph(sample.graph.table, 15)
    numbered = [set(map(int, group)) for group in sample.truth]
    return (
        score(chosen.maximum(chosen.T), numbered, "leiden"),
        score(sample.graph, sample.truth),
        score(sample.graph, sample.truth, ranks=len(sample.truth)),
    )


def on_attributed(sample):
    links, table = sample.graph["links"], sample.graph["features"]
    nodes, rng = np.array(table.nodes), np.random.default_rng(0)
    shuffled = Features(table.table, rng.permutation(nodes))
    linked = [set(group) & set(links.nodes) for group in sample.truth]
    return (
        score(sample.graph, sample.truth),
        score(sample.graph, sample.truth, ranks=len(sample.truth)),
        score(links, linked),
        score([links, shuffled], linked),
    )


def accuracy(folder, measure):
    rows = []
    for path in sorted(filter(Path.is_dir, folder.iterdir())):
        rows.append(measure(commdetect.load_dataset(path)))
        yield path.name, *(f"{value:.3f}" for value in rows[-1])
    yield "mean", *(f"{value:.3f}" for value in np.mean(rows, axis=0))


def with_scanpy(points):
    import scanpy

    cells = scanpy.AnnData(points.astype(np.float32))
    scanpy.pp.neighbors(cells, use_rep="X")
    scanpy.tl.leiden(cells, flavor="igraph", n_iterations=2, directed=False)
    return cells.obs["leiden"]


def with_auto(points):
    return detect(Features(points), n_jobs=1).best.primary


def with_evoc(points):
    from evoc import EVoC

    return EVoC().fit_predict(points)


def blobs():
    return make_blobs(100_000, 50, centers=30, cluster_std=8, random_state=0)


def embeddings():
    rng = np.random.default_rng(1)
    truth = rng.integers(50, size=100_000)
    points = 0.45 * rng.normal(size=(50, 384))[truth] + rng.standard_normal((100_000, 384), "f4")
    return normalize(points).astype(np.float32), truth


def timed(points, truth, **peers):
    for name, run in (peers | {"auto": with_auto}).items():
        run(points[:30_000])  # Compiles the kernels.
        start = time.process_time()
        labels = run(points)
        seconds = time.process_time() - start
        yield name, f"{seconds:.1f}", f"{adjusted_mutual_info_score(truth, labels):.3f}"


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared/data")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()!r}")

    if "points" in given.parts:
        header = ["Points", "Leiden", "auto", "auto, told k"]
        printing.table("Points", header, accuracy(given.data / "points", on_points))
    if "attributed" in given.parts:
        header = ["Graph", "auto", "auto, told k", "Links alone", "With shuffled features"]
        rows = accuracy(given.data / "attributed", on_attributed)
        printing.table("Features with links", header, rows)
    header = ["Method", "CPU s", "AMI"]
    with threadpool_limits(1):
        if "scale" in given.parts:
            rows = timed(*blobs(), scanpy=with_scanpy)
            printing.table("100,000 points in 50 dimensions", header, rows)
        if "embeddings" in given.parts:
            rows = timed(*embeddings(), EVoC=with_evoc)
            printing.table("100,000 unit vectors in 384 dimensions", header, rows)


if __name__ == "__main__":
    main()
