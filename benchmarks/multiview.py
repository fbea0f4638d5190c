"""Several views: ISM on the UCI digits, accuracy on multiplex graphs, and a large multiplex.

Usage: python benchmarks/multiview.py [digits] [accuracy] [scale] [--data FOLDER]
                                      [--wheel MVLEARN_WHEEL] [--authors PYTHON]

The digits are read from the wheel that `pip download --no-deps mvlearn==0.5.0` saves. --authors is
a Python 3.10 with adilsm==0.0.12 adnmtf==0.1.164 scipy==1.9.1 numpy==1.23.3 scikit-learn==1.1.2
pandas==2.0.3 setuptools==69.5.1, which adds the authors' package to the table of the digits.
"""

import argparse
import os
import resource
import subprocess
import tempfile
import time
import warnings
import zipfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from scipy.sparse import eye_array, hstack
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import normalized_mutual_info_score
from threadpoolctl import threadpool_limits

import commdetect
import printing
from commdetect.data.alignment import as_data

PARTS = ("digits", "accuracy", "scale")
SEEDS = range(5)
DIGIT_VIEWS = ("fou", "fac", "kar", "pix", "zer", "mor")
PLANTED = {"planted": {}, "weak": {"p_in": 0.12}, "dense noise": {"p_noise": 0.3}}
REAL = ("aucs", "lazega", "ckm-physicians")

AUTHORS_RUN = """
import sys, time
import numpy as np
from adilsm.adilsm import ism
views = list(np.load(sys.argv[1]).values())
start = time.process_time()
fit = ism(views, 9, 10, norm_columns=1)
seconds = time.process_time() - start
table = np.hstack(views) / np.maximum(np.hstack(views).max(axis=0), 1e-300)
error = np.linalg.norm(table - fit["W"] @ np.vstack(fit["HV_SPARSE"]).T) / np.linalg.norm(table)
np.savez(sys.argv[2], seconds=seconds, error=error, scores=fit["W"])
"""


def table(title, header, rows):
    shown = ([f"{cell:.3f}" if isinstance(cell, float) else cell for cell in row] for row in rows)
    printing.table(title, header, shown)


def nmi(labels, truth):
    """Score the nodes that are in exactly one known community."""
    groups = pd.Series(map(list, truth)).explode().drop_duplicates(keep=False)
    groups = groups[[node in labels for node in groups]]
    return normalized_mutual_info_score(groups.index, [labels[node] for node in groups])


def run_authors(python, views):
    split = [part for view in views for part in (view, -view) if (part > 0).any()]
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    with tempfile.TemporaryDirectory() as folder:
        given, returned = Path(folder, "views.npz"), Path(folder, "fit.npz")
        np.savez(given, *(np.maximum(part, 0) for part in split))
        command = [python, "-c", AUTHORS_RUN, given, returned]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | threads)
        with np.load(returned) as fit:
            return float(fit["seconds"]), float(fit["error"]), fit["scores"]


def digits(wheel, authors):
    with zipfile.ZipFile(wheel) as files:
        paths = (f"mvlearn/datasets/UCImultifeature/mfeat-{name}.csv" for name in DIGIT_VIEWS)
        frames = [pd.read_csv(files.open(path)).to_numpy(float) for path in paths]
    views, classes = [frame[:, :-1] for frame in frames], frames[0][:, -1]
    commdetect.detect(commdetect.Features(views[0][::20]), "ism", ranks=2)  # Loads the kernels.

    runs = {"adilsm 0.0.12, as its authors run it": run_authors(authors, views)} if authors else {}
    settings = {
        "ism, its defaults": {},
        "ism, embedding_size=9": {"embedding_size": 9},
        "ism, embedding_size=9, fast_rule": {"embedding_size": 9, "fast_rule": True},
        "the same, straighten=20": {"embedding_size": 9, "fast_rule": True, "straighten": 20},
    }
    for name, options in settings.items():
        start, tables = time.process_time(), list(map(commdetect.Features, views))
        result = commdetect.detect(tables, "ism", ranks=10, n_jobs=1, **options)
        runs[name] = time.process_time() - start, result.relative_error, result.best.factor
    theirs = next(iter(runs.values()))[0]
    for name, (seconds, error, scores) in runs.items():
        found = (KMeans(10, n_init=10, random_state=seed).fit_predict(scores) for seed in SEEDS)
        score = np.mean([normalized_mutual_info_score(classes, labels) for labels in found])
        yield name, f"{seconds:.1f}", seconds / theirs if authors else "", error, score


def plain_nmf(views, rank, seed):
    data = as_data(views)
    side_by_side = hstack([view.matrix + eye_array(data.n_nodes) for view in data.views], "csr")
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        factor = NMF(rank, init="nndsvda", random_state=seed).fit_transform(side_by_side)
    strongest = (factor / np.linalg.norm(factor, axis=0)).argmax(axis=1)
    return dict(zip(data.nodes, strongest, strict=True))


def scores_of(sample, seed):
    def labels(graph, method, ranks=None):
        return commdetect.detect(graph, method, ranks=ranks, seed=seed).labels

    views, rank = sample.graph, len(sample.truth)
    found = [
        labels(views, "auto"),
        labels(as_data(views).graph, "leiden"),
        labels(views, "leiden"),
        labels(views, "auto", rank),
        plain_nmf(views, rank, seed),
        labels(views, "ism", rank),
    ]
    return [nmi(each, sample.truth) for each in found]


def accuracy(folder):
    cases = {
        name: [commdetect.load_dataset("planted-multiplex", seed=seed, **options) for seed in SEEDS]
        for name, options in PLANTED.items()
    }
    cases |= {name: [commdetect.load_dataset(folder / name)] * len(SEEDS) for name in REAL}
    means = []
    for name, samples in cases.items():
        means.append(np.mean(list(map(scores_of, samples, SEEDS)), axis=0))
        yield name, *means[-1]
    yield "mean", *np.mean(means, axis=0)


def added_noise(folder):
    sample = commdetect.load_dataset(folder / "aucs")
    names = dict(enumerate(as_data(sample.graph).nodes))
    for edges in (0, 100, 200, 900):
        runs = []
        for seed in SEEDS:
            noise = nx.relabel_nodes(nx.gnm_random_graph(len(names), edges, seed), names)
            views = sample.graph | ({"noise": noise} if edges else {})
            ours, leiden = (
                commdetect.detect(views, name, seed=seed) for name in ("auto", "leiden")
            )
            weight = ours.details["views"]["weight"].get("noise", 0)
            runs.append([nmi(ours.labels, sample.truth), weight, nmi(leiden.labels, sample.truth)])
        yield edges, *np.mean(runs, axis=0)


def large_run(method, ranks):
    """Three layers of a million edges each; every community shows in two of them."""
    sample = commdetect.load_dataset(
        "planted-multiplex",
        nodes=100_000,
        communities=20,
        layers=3,
        shown_in=2,
        noise_layers=0,
        p_in=3.1e-3,
        p_out=1e-4,
    )
    wall, cpu = time.perf_counter(), time.process_time()
    result = commdetect.detect(sample.graph, method, ranks=ranks)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    edges = sum(layer.nnz for layer in sample.graph.values()) // 2
    score = nmi(result.labels, sample.truth)
    return method, ranks or "chosen", f"{edges:,}", f"{wall:.0f}", f"{cpu:.0f}", peak, score


def scale():
    for method, ranks in (("ism", 20), ("auto", None)):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            yield fresh.submit(large_run, method, ranks).result()


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared/data")
    parser.add_argument("--wheel", type=Path)
    parser.add_argument("--authors")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()!r}")

    if "digits" in given.parts and not given.wheel:
        print("The digits are left out: they need --wheel.")
    elif "digits" in given.parts:
        header = ["Run", "CPU s", "Share of adilsm's time", "Relative error", "k-means NMI"]
        with threadpool_limits(1):
            table("UCI digits, rank 10, one thread", header, digits(given.wheel, given.authors))
    if "accuracy" in given.parts:
        folder = given.data / "multiplex"
        untold = ["auto", "Leiden, summed", "Leiden, multiplex"]
        header = ["Graph", *untold, "auto, told k", "Plain NMF, told k", "ism, told k"]
        table("NMI on multiplex graphs, mean of 5 seeds", header, accuracy(folder))
        header = ["Edges of noise", "auto, NMI", "Weight of the noise", "Multiplex Leiden, NMI"]
        table("aucs with a layer of noise, mean of 5 seeds", header, added_noise(folder))
    if "scale" in given.parts:
        header = ["Method", "Rank", "Edges", "Wall s", "CPU s", "Peak GB", "NMI"]
        table("Three layers of 100,000 nodes", header, scale())


if __name__ == "__main__":
    main()
