"""What LFR and ABCD share: power laws, assignment to communities, the configuration model."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from commdetect import OptionError

from .pairs import Integers, contains, encode

if TYPE_CHECKING:
    from .planted import PowerLaws

Forbidden = Callable[[Integers, Integers], NDArray[np.bool_]]
"""Marks the pairs of nodes that no edge may join."""

_SIZE_ATTEMPTS = 200
_SWAP_ROUNDS = 100
_MAX_LOST_SHARE = 0.05


def power_law(lowest: float, highest: int, exponent: float) -> NDArray[np.float64]:
    """Return the probabilities of 1 to ``highest``. A fractional ``lowest`` is interpolated."""
    values = np.arange(1.0, highest + 1)
    chances = np.clip(values + 1 - lowest, 0, 1) * values**-exponent
    return chances / chances.sum()


def assign_communities(
    spec: PowerLaws, count: int, inside_for: Callable[[Integers], Integers], rng: Generator
) -> Integers:
    """Assign each of ``count`` members to a random community larger than its inside degree.

    ``inside_for`` returns those degrees, given the sizes of the communities.
    """
    for _ in range(_SIZE_ATTEMPTS):
        sizes = np.sort(_sizes(spec, count, rng))[::-1]
        inside, seats = inside_for(sizes), np.repeat(np.arange(len(sizes)), sizes)
        by_degree = np.argsort(-inside, kind="stable")
        if len(seats) == count and (sizes[seats] > inside[by_degree]).all():
            break
    else:
        raise OptionError(
            f"{spec.nodes} nodes with up to {inside.max()} edges inside their community do not fit "
            f"communities of {spec.min_size} to {spec.max_size} nodes. Raise max_size."
        )
    allowed = np.searchsorted(-sizes[seats], -inside[by_degree])
    # A seat is a place in a community. Shuffle them, so that the i-th member gets a free seat below
    # allowed[i], which is in a community that is large enough.
    for taken, chosen in enumerate(rng.integers(np.arange(count), allowed).tolist()):
        seats[taken], seats[chosen] = seats[chosen], seats[taken]
    return seats[np.argsort(by_degree)]


def _sizes(spec: PowerLaws, count: int, rng: Generator) -> Integers:
    """Draw sizes while they fit, then share out the members left over as far as there is room."""
    chances = power_law(spec.min_size, spec.max_size, spec.size_exponent)
    sizes = 1 + rng.choice(spec.max_size, count // spec.min_size, p=chances)
    sizes = sizes[np.cumsum(sizes) <= count]
    left, room = count - sizes.sum(), spec.max_size - sizes
    if left >= spec.min_size:
        return np.append(sizes, left)
    return sizes + rng.multivariate_hypergeometric(room, int(min(left, room.sum())))


def wire(
    nodes: Integers, stubs: Integers, groups: Integers, forbidden: Forbidden, rng: Generator
) -> Integers:
    """Pair the stubs within each group, and return distinct edges as two rows.

    Node ``nodes[i]`` has ``stubs[i]`` stubs in ``groups[i]``. Repeated and forbidden edges swap
    ends with others of their group, and those that still remain are dropped.
    """
    n = int(nodes.max(initial=0)) + 1
    ends = rng.permutation(np.repeat(np.arange(len(nodes)), stubs))
    ends = ends[np.argsort(groups[ends], kind="stable")]
    counts = np.bincount(groups[ends], minlength=1)
    ends = np.delete(ends, np.cumsum(counts)[counts % 2 == 1] - 1).reshape(-1, 2).T
    edges, edge_group, sizes = nodes[ends], groups[ends[0]], counts // 2
    starts = np.cumsum(sizes) - sizes
    codes, barred = encode(edges[0], edges[1], n), forbidden(edges[0], edges[1])
    order = np.arange(len(codes))
    for rounds_left in reversed(range(_SWAP_ROUNDS)):
        order = order[np.argsort(codes[order], kind="stable")]  # Quick, as few edges have moved.
        ordered = codes[order]
        faulty = barred | _repeats(ordered, order)
        if not rounds_left or not faulty.any():
            break
        bad = np.flatnonzero(faulty)
        other = starts[edge_group[bad]] + rng.integers(sizes[edge_group[bad]])
        once = np.bincount(np.concatenate([bad, other]), minlength=len(codes)) == 1
        bad, other = bad[once[bad] & once[other]], other[once[bad] & once[other]]
        side = rng.integers(2, size=len(bad))
        kept, given = edges[0, bad], edges[1, bad]
        taken, left = edges[side, other], edges[1 - side, other]
        # Swap if either new edge is valid: the fault then moves to where it may be repaired.
        useful = np.zeros(len(bad), dtype=bool)
        for first, second in ((kept, taken), (left, given)):
            useful |= ~forbidden(first, second) & ~contains(ordered, encode(first, second, n))
        edges[1, bad[useful]], edges[side[useful], other[useful]] = taken[useful], given[useful]
        moved = np.concatenate([bad[useful], other[useful]])
        first, second = edges[:, moved]
        codes[moved], barred[moved] = encode(first, second, n), forbidden(first, second)
    return edges[:, ~faulty]


def _repeats(ordered: Integers, order: Integers) -> NDArray[np.bool_]:
    """Mark each edge that has the code of an earlier one. ``order`` sorts the codes."""
    tied = np.flatnonzero(ordered[1:] == ordered[:-1])
    tied = np.union1d(tied, tied + 1)
    copies = order[tied][np.lexsort((order[tied], ordered[tied]))]
    repeats = np.zeros(len(order), dtype=bool)
    repeats[copies[np.diff(ordered[tied], prepend=-1) == 0]] = True
    return repeats


def require_most_edges(edges: Integers, degrees: Integers, setting: str) -> None:
    if edges.size < (1 - _MAX_LOST_SHARE) * degrees.sum():
        raise OptionError(
            f"Only {edges.size / degrees.sum():.0%} of the edges fit with {setting}. "
            "Lower the degree, or raise nodes."
        )
