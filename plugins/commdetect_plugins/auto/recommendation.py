"""Decides which partition to recommend, if any."""

from __future__ import annotations

from collections import Counter

import numpy as np
from scipy.sparse.csgraph import connected_components

from commdetect import Context, Graph, Verdict

from ..core.evidence import BlockModelEvidence, Candidate
from .chance import SEARCH_NOISE, USUAL, concentration, excess_over_chance, optima
from .scale import STEP, climb, survey

# With less evidence than this, in nats, rival scales are close, and each is searched in full.
DECISIVE = 100
# There, plain modularity's answer stands if it is stable, unless another is ten times as likely.
_CLEARLY = np.log(10)
_UNUSUAL = tuple(STEP**power for power in (4, 3, 2, -3, -4, -5))
# If one community holds so much that two random edge ends share one this often, it hides the rest.
_LOPSIDED = 0.8
# An excess in modularity that would matter. "No structure" is claimed only if it is ruled out.
_NOTABLE = 0.1


def best_partition(
    graph: Graph, block_model: BlockModelEvidence, context: Context
) -> tuple[Candidate, Verdict]:
    """Return the partition to recommend, and whether it is more than chance."""
    network = block_model.network
    quick = climb(block_model, survey(block_model, context), context)
    is_even = concentration(network, quick.labels) < _LOPSIDED
    if is_even and quick.evidence > DECISIVE:
        return quick, "structure"
    components = block_model(
        connected_components(graph.attraction, directed=False)[1], quick.resolution
    )
    if not graph.attraction.nnz:
        return components, "structure"
    to_beat = max(components.evidence, 0)

    trials = _scan(block_model, USUAL, context)
    if max(trial.evidence for trial in [quick, *trials]) > to_beat:
        best = _likeliest([*trials, *_scan(block_model, _UNUSUAL, context), quick])
        if concentration(network, best.labels) < _LOPSIDED:
            return (
                climb(block_model, best, context) if best.evidence > DECISIVE else best
            ), "structure"

    excesses = excess_over_chance(graph, network, trials, context)
    noise = (network.mass.sum() / 2 / block_model.unit) ** -0.5 + SEARCH_NOISE
    real = [trial for trial, excess in zip(trials, excesses, strict=True) if excess > noise]
    if real:
        return max(real, key=lambda trial: (trial.gain > 0, trial.evidence)), "structure"
    if quick.evidence > to_beat + np.log(graph.n_nodes) * (quick.count - components.count):
        return quick, "structure"
    plain = [trial for trial in trials if trial.resolution == 1]
    if plain and max(0, *excesses) + noise > _NOTABLE:
        return plain[0], "undecided"
    is_lopsided = concentration(network, components.labels) >= _LOPSIDED
    return components, "no structure" if is_lopsided else "structure"


def _likeliest(rivals: list[Candidate]) -> Candidate:
    """A partition gets a bonus of log(t) if t resolutions find it."""
    found_by = Counter(rival.labels.tobytes() for rival in rivals)

    def worth(rival: Candidate) -> float:
        times = found_by[rival.labels.tobytes()]
        return rival.evidence + np.log(times) + _CLEARLY * (rival.resolution == 1 and times > 1)

    return max(rivals, key=worth)


def _scan(
    block_model: BlockModelEvidence, resolutions: tuple[float, ...], context: Context
) -> list[Candidate]:
    """Return Leiden's partition at each resolution, unless it is lopsided."""
    return [
        block_model(labels, resolution)
        for resolution, labels in optima(block_model.network, resolutions, context).items()
        if concentration(block_model.network, labels) < _LOPSIDED
    ]
