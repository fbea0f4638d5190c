"""How well track finds planted events, and known groups in contact data.

    python benchmarks/tracking.py [FOLDER ...]

A folder holds edges.txt.gz, with lines of "u v seconds", and communities.txt.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import commdetect

SEEDS = range(300, 310)
PLANTED = {
    "nodes arrive and leave": {},
    "nodes change community": {"turnover": False},
    "the same, degree 5, a tenth absent": {"turnover": False, "degree": 5, "absence": 0.1},
    "stationary, degree 5, a tenth absent": {
        "events": (),
        "steps": 20,
        "degree": 5,
        "absence": 0.1,
    },
}
MIN_PAIRS = 100


def mean_ami(timeline, truths):
    return np.mean(
        [
            commdetect.evaluate(result, [group & set(result.nodes) for group in truth], "ami")[
                "ami"
            ]
            for result, truth in zip(timeline.results, truths, strict=True)
        ]
    )


def planted(options, memory):
    scores, found, total, others = [], 0, 0, 0
    for seed in SEEDS:
        sample = commdetect.load_dataset("planted-events", seed=seed, **options)
        timeline = commdetect.track(sample.series, memory=memory)
        events = timeline.events
        hits = sum(
            (events["step"].between(step, step + 2) & (events["event"] == kind)).any()
            for step, kind in sample.events
        )
        found, total, others = found + hits, total + len(sample.events), others + len(events) - hits
        scores.append(mean_ami(timeline, sample.truths))
    return f"{np.mean(scores):.3f} | {found} of {total} | {others}"


def contacts(folder, memory):
    edges = pd.read_csv(folder / "edges.txt.gz", sep=" ", names=["source", "target", "time"])
    hours = edges.groupby(edges["time"] // 3600)
    edges = hours.filter(lambda hour: len(hour.groupby(["source", "target"])) >= MIN_PAIRS)
    timeline = commdetect.track(edges, window="1h", memory=memory)
    truth = commdetect.read_truth(
        folder / "communities.txt", set(edges["source"]) | set(edges["target"])
    )
    return f"{mean_ami(timeline, [truth] * len(timeline.results)):.3f} | – | {len(timeline.events)}"


if __name__ == "__main__":
    print(
        "| Series | AMI | Found | Others | AMI, `memory=0` | Found | Others |\n|---"
        + "|--:" * 6
        + "|"
    )
    cases = [(name, planted, options) for name, options in PLANTED.items()]
    cases += [(Path(path).name, contacts, Path(path)) for path in sys.argv[1:]]
    for name, measure, case in cases:
        print(f"| {name} | {measure(case, 0.8)} | {measure(case, 0)} |", flush=True)
