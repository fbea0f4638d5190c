"""Mean-field updates of a block model on several relations of edges.

A node keeps its beliefs in its few likeliest communities, so a sweep takes O(nnz) time at any rank.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from commdetect import kernel

from ...core.arrays import Csr, Floats, Ints

WIDTH = 3
_MIN_BELIEF = 1e-3


class Beliefs(NamedTuple):
    """Nodes × WIDTH: each node's likeliest communities in order (then -1), and their chances."""

    community: Ints
    chance: Floats


class Rates(NamedTuple):
    """What a node's log-odds for a community are made of."""

    reward: Floats
    """Relations × communities: the gain for each edge to a member."""
    price: Floats
    """Relations × communities: the loss for each product of its activity and a member's."""
    prior: Floats
    """The log of each community's size."""


@kernel
def sweep(
    edges: Csr, activity: Floats, rates: Rates, volume: Floats, beliefs: Beliefs, order: Ints
) -> Floats:
    """Update the beliefs and the volumes in place, and return twice the weight inside each.

    Row ``i * relations + s`` of ``edges`` has node i's edges in relation s. ``activity`` is nodes ×
    relations; ``volume``, the members' total activity, and the result are relations × communities.
    """
    starts, neighbours, weights = edges
    community, chance = beliefs
    relations, rank = volume.shape
    inside, link = np.zeros((relations, rank)), np.zeros((rank, relations))
    seen_by, touched, odds = np.full(rank, -1), np.empty(rank, np.int32), np.empty(rank)
    for node in order:
        count = 0
        for slot in range(WIDTH):
            own = community[node, slot]
            if own >= 0:
                seen_by[own], touched[count], count = node, own, count + 1
                for relation in range(relations):
                    volume[relation, own] -= activity[node, relation] * chance[node, slot]
        for relation in range(relations):
            for at in range(
                starts[node * relations + relation], starts[node * relations + relation + 1]
            ):
                for slot in range(WIDTH):
                    other = community[neighbours[at], slot]
                    if other < 0:
                        break
                    if seen_by[other] != node:
                        seen_by[other], touched[count], count = node, other, count + 1
                    link[other, relation] += weights[at] * chance[neighbours[at], slot]
        for at in range(count):
            other = touched[at]
            odds[at] = rates.prior[other]
            for relation in range(relations):
                expected = activity[node, relation] * volume[relation, other]
                odds[at] += rates.reward[relation, other] * link[other, relation]
                odds[at] -= rates.price[relation, other] * expected
        _believe(odds[:count], touched, community[node], chance[node])
        for slot in range(WIDTH):
            own = community[node, slot]
            if own >= 0:
                for relation in range(relations):
                    volume[relation, own] += activity[node, relation] * chance[node, slot]
                    inside[relation, own] += link[own, relation] * chance[node, slot]
        for at in range(count):
            for relation in range(relations):
                link[touched[at], relation] = 0.0
    return inside


@kernel
def _believe(odds: Floats, candidates: Ints, community: Ints, chance: Floats) -> None:
    """Write the softmax of the largest log-odds into one node's row. Uses up ``odds``."""
    top, total = 0.0, 0.0
    for slot in range(WIDTH):
        community[slot], chance[slot] = -1, 0.0
        if slot < len(odds):
            best = 0
            for at in range(len(odds)):
                if odds[at] > odds[best]:
                    best = at
            top = odds[best] if slot == 0 else top
            relative, odds[best] = np.exp(odds[best] - top), -np.inf
            if relative >= _MIN_BELIEF:
                community[slot], chance[slot] = candidates[best], relative
                total += relative
    for slot in range(WIDTH):
        chance[slot] /= max(total, 1.0)
