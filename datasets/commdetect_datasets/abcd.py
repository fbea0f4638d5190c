"""The ABCD benchmark: a random graph in each community, and a background graph on all nodes."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from commdetect import OptionError, Sample

from .configuration import assign_communities, power_law, require_most_edges, wire
from .pairs import Integers, adjacency, contains, encode, node_sets, require_room

if TYPE_CHECKING:
    from .planted import ABCD


def abcd_graph(spec: ABCD) -> Sample:
    rng, n = np.random.default_rng(spec.seed), spec.nodes
    chances = power_law(spec.min_degree, spec.max_degree, spec.degree_exponent)
    require_room(n * float(chances @ np.arange(1, spec.max_degree + 1)))
    degrees = 1 + rng.choice(spec.max_degree, n, p=chances)
    members = np.setdiff1d(np.arange(n), _outliers(spec, degrees, rng))

    def expected_inside(sizes: Integers) -> Integers:
        """Background edges can fall inside a community too, and need room there."""
        background = len(members) * spec.xi
        among_members = background / (background + spec.outliers) if spec.outliers else 1
        leaving = 1 - np.square(sizes / len(members)).sum() * among_members
        return np.ceil((1 - spec.xi * leaving) * degrees[members]).astype(np.int64)

    community = assign_communities(spec, len(members), expected_inside, rng)
    stubs = np.floor((1 - spec.xi) * degrees[members] + rng.random(len(members))).astype(np.int64)
    inner = wire(members, stubs, community, np.equal, rng)
    taken = np.sort(encode(inner[0], inner[1], n))

    def is_loop_or_taken(first: Integers, second: Integers) -> NDArray[np.bool_]:
        return (first == second) | contains(taken, encode(first, second, n))

    # Stubs that found no place in their community go to the background, which keeps the degrees.
    left = degrees - np.bincount(inner.ravel(), minlength=n)
    edges = np.hstack([inner, wire(np.arange(n), left, np.zeros_like(left), is_loop_or_taken, rng)])
    require_most_edges(edges, degrees, f"degrees of {spec.min_degree} to {spec.max_degree}")
    return Sample(adjacency(edges[0], edges[1], n), node_sets(members, community))


def _outliers(spec: ABCD, degrees: Integers, rng: Generator) -> Integers:
    """Draw the outliers among the nodes whose whole degree fits in the background graph."""
    in_background = np.minimum(1, spec.xi * degrees).sum()
    most = in_background + spec.outliers * (1 - in_background / spec.nodes) - 1
    able = np.flatnonzero(degrees <= most)
    if len(able) < spec.outliers:
        raise OptionError(
            f"With xi={spec.xi:g}, the background graph is too small for the edges of "
            f"{spec.outliers} outliers. Raise xi."
        )
    return rng.choice(able, spec.outliers, replace=False)
