"""The LFR benchmark: stubs are paired at random, and edge swaps then repair invalid edges."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.optimize import brentq

from commdetect import OptionError, Sample

from .configuration import assign_communities, power_law, require_most_edges, wire
from .pairs import Integers, adjacency, node_sets, require_room

if TYPE_CHECKING:
    from .planted import LFR

_RESEATING_ROUNDS = 1000


def lfr_graph(spec: LFR) -> Sample:
    rng, n = np.random.default_rng(spec.seed), spec.nodes
    require_room(n * spec.degree + spec.overlapping_nodes * spec.memberships)
    degrees = _degrees(spec, rng)
    # Rounding at random keeps the mean share of outside edges at the mixing.
    outside = np.floor(degrees * spec.mixing + rng.random(n)).astype(np.int64)

    # These arrays have an entry for each membership. A node splits its inside edges evenly.
    counts = np.ones(n, dtype=np.int64)
    counts[rng.choice(n, spec.overlapping_nodes, replace=False)] = spec.memberships
    nodes = np.repeat(np.arange(n), counts)
    slots = np.arange(len(nodes)) - (np.cumsum(counts) - counts)[nodes]
    inside = ((degrees - outside)[nodes] + slots) // counts[nodes]
    community = assign_communities(spec, len(nodes), lambda sizes: inside, rng)
    _reseat_repeats(spec, nodes, community, inside, rng)

    table = np.full((counts.max(), n), -1)
    table[slots, nodes] = community

    def share_a_community(first: Integers, second: Integers) -> NDArray[np.bool_]:
        others = table[:, second]
        return np.any([(own >= 0) & (own == others).any(axis=0) for own in table[:, first]], axis=0)

    edges = np.hstack(
        [
            wire(nodes, inside, community, np.equal, rng),
            wire(np.arange(n), outside, np.zeros_like(outside), share_a_community, rng),
        ]
    )
    setting = (
        f"degree={spec.degree:g}, mixing={spec.mixing:g} and {community.max() + 1} communities "
        f"of {spec.min_size} to {spec.max_size} nodes"
    )
    require_most_edges(edges, degrees, setting)
    return Sample(adjacency(edges[0], edges[1], n), node_sets(nodes, community))


def _degrees(spec: LFR, rng: Generator) -> Integers:
    values = np.arange(1, spec.max_degree + 1)

    def excess(lowest: float) -> float:
        chances = power_law(lowest, spec.max_degree, spec.degree_exponent)
        return float(values @ chances) - spec.degree

    if excess(1) > 0:
        raise OptionError(
            f"With max_degree={spec.max_degree}, the mean degree is at least "
            f"{excess(1) + spec.degree:.2f}, not {spec.degree:g}. Raise degree or degree_exponent."
        )
    lowest = brentq(excess, 1, spec.max_degree)
    chances = power_law(lowest, spec.max_degree, spec.degree_exponent)
    return rng.choice(values, spec.nodes, p=chances)


def _reseat_repeats(
    spec: LFR, nodes: Integers, community: Integers, inside: Integers, rng: Generator
) -> None:
    """Swap memberships, in place, until no node is in one community twice."""
    sizes = np.bincount(community)
    for _ in range(_RESEATING_ROUNDS):
        repeated = np.ones(len(nodes), dtype=bool)
        repeated[np.unique(nodes * len(sizes) + community, return_index=True)[1]] = False
        if not repeated.any():
            return
        for one in np.flatnonzero(repeated):
            other = rng.integers(len(nodes))
            if sizes[community[other]] > inside[one] and sizes[community[one]] > inside[other]:
                community[[one, other]] = community[[other, one]]
    raise OptionError(
        f"{len(sizes)} communities are too few to put {spec.overlapping_nodes} nodes in "
        f"{spec.memberships} each. Lower memberships or max_size, or raise nodes."
    )
