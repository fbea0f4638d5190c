"""The labelled graphs that several benchmarks share."""

import commdetect

LARGEST = 50_000


def graphs(folder):
    for path in sorted(folder.iterdir()):
        sample = commdetect.load_dataset(path)
        if commdetect.as_graph(sample.graph).n_nodes <= LARGEST:
            yield path.name, sample


def is_partition(truth):
    return sum(map(len, truth)) == len(set().union(*truth))
