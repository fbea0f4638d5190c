"""A series of graphs whose communities merge, split, are born and die."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator

from commdetect import Graph, OptionError, Sample

from .pairs import Integers, encode, node_sets, require_room

if TYPE_CHECKING:
    from .planted import PlantedEvents


def changing_blocks(spec: PlantedEvents) -> Sample:
    rng = np.random.default_rng(spec.seed)
    n = spec.communities * spec.community_size
    planned = {spec.gap * (at + 1): kind for at, kind in enumerate(spec.events)}
    steps = spec.steps or spec.gap * (len(planned) + 1)
    if planned and max(planned) >= steps:
        raise OptionError(f"These events need steps={max(planned) + 1} or more, or a smaller gap.")
    require_room(steps * n * spec.degree / 2)
    community = rng.permutation(n) // spec.community_size  # -1 for a node that has left.
    series, truths = [], []
    for step in range(steps):
        if step in planned:
            community = _after(planned[step], community, spec, rng)
        nodes = np.flatnonzero((community >= 0) & (rng.random(len(community)) >= spec.absence))
        series.append(_draw(nodes, community[nodes], spec, rng))
        truths.append(node_sets(nodes, community[nodes]))
    return Sample(series[0], truths[0], series=series, truths=truths, events=list(planned.items()))


def _after(event: str, community: Integers, spec: PlantedEvents, rng: Generator) -> Integers:
    """The smallest communities merge or die, and the largest splits."""
    community, new = community.copy(), community.max() + 1
    present, sizes = np.unique(community[community >= 0], return_counts=True)
    by_size = present[np.argsort(sizes + rng.random(len(sizes)))]
    if event in ("merged", "died") and len(present) < 2:
        raise OptionError(f"Too few communities are left for {event!r}. Start with more.")
    members = np.flatnonzero(community == by_size[-1 if event == "split" else 0])
    if event == "merged":
        community[members] = by_size[1]
    elif event == "split":
        community[rng.permutation(members)[::2]] = new
    elif event == "died":
        community[members] = -1 if spec.turnover else rng.choice(by_size[1:], len(members))
    elif spec.turnover:
        community = np.append(community, np.full(spec.community_size, new))
    else:
        community[rng.permutation(np.flatnonzero(community >= 0))[: spec.community_size]] = new
    return community


def _draw(nodes: Integers, community: Integers, spec: PlantedEvents, rng: Generator) -> Graph:
    n, by_community = len(nodes), np.argsort(community, kind="stable")
    sizes = np.bincount(community)
    sources = rng.integers(max(n, 1), size=round(n * spec.degree / 2))
    own = community[sources]
    fellows = by_community[(np.cumsum(sizes) - sizes)[own] + rng.integers(sizes[own])]
    targets = np.where(rng.random(len(own)) < spec.mixing, rng.permutation(sources), fellows)
    codes = np.unique(encode(sources, targets, n)[sources != targets])
    return Graph.from_edges(nodes.tolist(), codes // n, codes % n)
