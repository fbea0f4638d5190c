"""Overlapping communities whose members are joined in proportion to power-law weights."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from commdetect import OptionError, Sample

from .pairs import Integers, adjacency, contains, encode, node_sets, require_room

if TYPE_CHECKING:
    from .planted import PlantedOverlap

Proposal = Callable[[int], tuple[Integers, Integers]]

# Edge ends are drawn from an array that repeats each membership in proportion to its weight. A
# membership of average weight has this many copies.
_TICKETS = 8
_MIN_DRAW = 10_000
_MIN_FRESH_SHARE = 0.001


def overlapping_communities(spec: PlantedOverlap) -> Sample:
    rng, n = np.random.default_rng(spec.seed), spec.nodes
    n_edges = round(n * spec.degree / 2)
    require_room(n_edges + n * spec.memberships)
    table = _memberships(spec, rng)
    nodes, slots = np.nonzero(table >= 0)
    communities = table[nodes, slots]
    # The cap keeps the hubs' expected degree near sqrt(n degree), beyond which edges repeat.
    weights = np.minimum(1 + rng.pareto(spec.degree_exponent - 1, n), np.sqrt(n))
    weights *= _TICKETS / weights.mean()

    order = np.argsort(communities, kind="stable")
    tickets = np.ceil(weights / np.bincount(nodes))[nodes[order]].astype(np.int64)
    urn, group = np.repeat(nodes[order], tickets), np.repeat(communities[order], tickets)
    sizes = np.bincount(group)
    starts = np.cumsum(sizes) - sizes

    def inside(count: int) -> tuple[Integers, Integers]:
        first = np.sort(rng.integers(len(urn), size=count))  # Sorted, it stays in the cache.
        second = starts[group[first]] + rng.integers(sizes[group[first]])
        return urn[first], urn[second]

    def between(count: int) -> tuple[Integers, Integers]:
        first, second = urn[rng.integers(len(urn), size=(2, count))]
        own, other = table[first][:, :, None], table[second][:, None, :]
        apart = ~((own == other) & (own >= 0)).any(axis=(1, 2))
        return first[apart], second[apart]

    n_between = round(n_edges * spec.mixing)
    parts = [
        _distinct_edges(inside, n_edges - n_between, "inside communities", spec, rng),
        _distinct_edges(between, n_between, "between communities", spec, rng),
    ]
    return Sample(adjacency(*np.divmod(np.concatenate(parts), n), n), node_sets(nodes, communities))


def _memberships(spec: PlantedOverlap, rng: Generator) -> NDArray[np.int32]:
    """Return each node's communities as a row, padded with -1."""
    n_shared = round(spec.nodes * spec.overlap)
    count = round((spec.nodes + n_shared * (spec.memberships - 1)) / spec.community_size)
    if n_shared and count < spec.memberships:
        raise OptionError(
            f"memberships={spec.memberships}, but nodes={spec.nodes} and community_size="
            f"{spec.community_size} make only {count} communities. Lower community_size."
        )
    table = np.full((spec.nodes, spec.memberships), -1, dtype=np.int32)
    table[:, 0] = rng.permutation(spec.nodes) % count
    shared = rng.choice(spec.nodes, n_shared, replace=False)
    for slot in range(1, spec.memberships):
        drawn = rng.integers(count - slot, size=n_shared)
        for taken in np.sort(table[shared, :slot], axis=1).T:
            drawn += drawn >= taken
        table[shared, slot] = drawn
    return table


def _distinct_edges(
    propose: Proposal, wanted: int, where: str, spec: PlantedOverlap, rng: Generator
) -> Integers:
    """Draw edges, and draw again for each loop or repeat, until there are ``wanted``."""
    found, fresh_share = np.empty(0, dtype=np.int64), 1.0
    while len(found) < wanted and fresh_share > _MIN_FRESH_SHARE:
        missing = wanted - len(found)
        count = min(int(missing / fresh_share), wanted) + _MIN_DRAW
        first, second = propose(count)
        codes = np.sort(encode(first, second, spec.nodes)[first != second])
        codes = codes[(np.diff(codes, prepend=-1) > 0) & ~contains(found, codes)]
        fresh_share = len(codes) / count
        if len(codes) > missing:
            codes = codes[np.sort(rng.choice(len(codes), missing, replace=False))]
        found = np.sort(np.concatenate([found, codes]), kind="stable")
    if len(found) == wanted:
        return found
    raise OptionError(
        f"degree={spec.degree:g} and mixing={spec.mixing:g} need {wanted:,} edges {where}, and "
        f"there is too little room with nodes={spec.nodes} and community_size="
        f"{spec.community_size}. Lower the degree, or change one of the others."
    )
