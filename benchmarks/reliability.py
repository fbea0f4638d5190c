"""How far the default agrees with itself, and how it does on samples of a questionnaire.

Run: python benchmarks/reliability.py [--data FOLDER]
"""

import argparse
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

import commdetect
from labelled import graphs
from printing import table

RUNS, SAMPLES = 3, 40


def agreement(matrix, method, is_renamed):
    """Return the mean ARI between runs with other seeds, and with other node names if asked."""
    n, found = matrix.shape[0], []
    for seed in range(RUNS):
        order = np.random.default_rng(seed).permutation(n) if is_renamed else np.arange(n)
        result = commdetect.detect(matrix[order][:, order], method, seed=seed)
        found.append(result.best.primary[np.argsort(order)])
    return np.mean([adjusted_rand_score(*pair) for pair in combinations(found, 2)])


def agreement_rows(folder):
    matrices = [commdetect.as_graph(sample.graph).adjacency for _, sample in graphs(folder)]
    for name, is_renamed in (("Another seed", False), ("Another seed and node names", True)):
        leiden, ours = (
            np.array([agreement(matrix, method, is_renamed) for matrix in matrices])
            for method in ("leiden", "auto")
        )
        behind = f"{np.sum(ours < leiden - 0.05)} of {len(ours)}"
        yield name, f"{leiden.mean():.3f}", f"{ours.mean():.3f}", behind


def big_five_scores(ratings):
    network = commdetect.as_graph(commdetect.partial_correlation_network(ratings))
    if 2 * network.isolated.sum() > network.n_nodes:
        return None  # The default refuses a nearly empty network.
    traits, graph = [item[0] for item in network.nodes], network.to_igraph()
    walked = graph.community_walktrap(np.abs(graph.es["weight"])).as_clustering().membership
    found = walked, commdetect.detect(network).best.primary
    return [adjusted_mutual_info_score(traits, labels) for labels in found]


def questionnaire_rows(path):
    ratings = pd.read_csv(path)
    for people in (250, 500):
        samples = (ratings.sample(people, random_state=seed) for seed in range(SAMPLES))
        scores = list(filter(None, map(big_five_scores, samples)))
        yield people, len(scores), *(f"{mean:.3f}" for mean in np.mean(scores, axis=0))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared" / "data")
    data = parser.parse_args().data
    header = ["People", "Samples", "Walktrap", "auto"]
    table("The Big Five", header, questionnaire_rows(data / "ratings" / "bfi.csv"))
    header = ["Between runs with", "Leiden", "auto", "auto over 0.05 behind"]
    table("Agreement", header, agreement_rows(data / "graphs"))


if __name__ == "__main__":
    main()
