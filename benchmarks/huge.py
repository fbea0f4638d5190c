"""The time and memory of the default on a huge graph whose nodes are in random order.

Run: python benchmarks/huge.py [--nodes 10000000]

The graph has about ten edges a node. Peak memory is read on Linux.
"""

import argparse
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse

import commdetect
from printing import table
from speed import peak_so_far

SIZE, INSIDE = 100, 0.75


def write_graph(path, n):
    rng, count = np.random.default_rng(0), 10 * n + n // 2

    def draw(limit):
        return rng.integers(0, limit, count, dtype=np.int32)

    sources = draw(n)
    targets = np.where(rng.random(count) < INSIDE, sources // SIZE * SIZE + draw(SIZE), draw(n))
    place, kept = rng.permutation(n).astype(np.int32), sources != targets
    ends = place[sources[kept]], place[targets[kept]]
    matrix = sparse.coo_array((np.ones(kept.sum(), bool), ends), shape=(n, n)).tocsr()
    sparse.save_npz(path, matrix + matrix.T, compressed=False)


def measured(path):
    matrix = sparse.load_npz(path).astype(float)
    commdetect.detect(sparse.eye_array(3000, k=1) + sparse.eye_array(3000, k=-1))
    started = time.perf_counter()
    count = commdetect.detect(matrix).best.n_communities
    seconds = time.perf_counter() - started
    return f"{matrix.nnz // 2:,}", f"{seconds:.1f}", f"{peak_so_far() / 1e9:.1f}", f"{count:,}"


def row(nodes):
    with TemporaryDirectory() as folder:
        write_graph(path := Path(folder, "graph.npz"), nodes)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(measured, path).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=10_000_000)
    nodes = parser.parse_args().nodes
    header = ["Edges", "Seconds", "Peak GB", "Communities"]
    table("Huge graphs", header, map(row, (nodes // 10, nodes)))


if __name__ == "__main__":
    main()
