"""Describes each community by name, size, density and leaders, for printing, plots and reports."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, triu

from ..base.factors import indicator
from ..base.memory import without_collection
from ..base.rows import ratio
from ..base.text import short_labels
from ..data.graph import Graph, add_edges
from ..data.outline import Tally
from ..data.views import Views, graph_of
from .level import Level

if TYPE_CHECKING:
    import networkx
    from pandas import DataFrame

    from .traits import Trait

_LEADERS_IN_A_NAME = _WORDS_IN_A_NAME = 3
# A trait names a community only if this share of the members have it, and if that exceeds its share
# among the other nodes by this margin.
_NAMING_SHARE = 2 / 3
_NAMING_EFFECT = 0.25
# A layer supports a community if the community's modularity in it is at least this fraction of that
# in the best layer.
_MIN_LAYER_SUPPORT = 1 / 3


@dataclass(frozen=True, eq=False)
class Profiles:
    """The statistics of one level's communities, each computed on first use."""

    data: Graph | Views
    level: Level
    attributes: DataFrame | None
    tally: Tally | None = None
    """Statistics computed on a Dask cluster, for a result that does not hold its edges."""

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        return np.bincount(self.level.cover.indices, minlength=self.level.n_communities)

    @cached_property
    def standing(self) -> NDArray[np.intp]:
        """The order of the entries of ``cover``: by community, with each one's leaders first.

        Nodes whose main community it is come first, in order of their weight to the other members.
        """
        communities = self.level.cover.indices
        guests = self.level.primary[self._entry_nodes] != communities
        order = np.argsort(-self._strengths, kind="stable")
        return order[np.argsort((2 * communities + guests)[order], kind="stable")]

    def leaders(self, top: int) -> list[list[Hashable]]:
        nodes, ends = self._leading(top)
        return [nodes[start:stop] for start, stop in pairwise(ends)]

    @cached_property
    def traits(self) -> list[tuple[Trait, ...]]:
        if self.attributes is None:
            return [()] * self.level.n_communities
        from .traits import find_traits

        return find_traits(self.level.cover, self.attributes)

    @cached_property
    def words(self) -> list[list[str]] | None:
        """Each community's distinctive words; None unless an attribute holds documents."""
        if self.attributes is None:
            return None
        from .words import distinctive_words

        return distinctive_words(self.level.cover, self.attributes)

    @cached_property
    def titles(self) -> list[str]:
        """Each community's name without its leaders: a given name, words, a trait, or empty."""
        return [
            whole or (_naming_trait(traits) if traits else "")
            for whole, traits in zip(self._whole_names, self.traits, strict=True)
        ]

    @cached_property
    def _whole_names(self) -> list[str]:
        """The names that are shown without leaders: given names and words. Others are empty."""
        given, words = self.level.given_names, self.words
        return [
            given.get(lasting) or (", ".join(words[at][:_WORDS_IN_A_NAME]) if words else "")
            for at, lasting in enumerate(self.level.ids)
        ]

    @cached_property
    @without_collection()
    def names(self) -> list[str]:
        nodes, ends = self._leading(_LEADERS_IN_A_NAME)
        labels = short_labels(nodes)
        led = (", ".join(labels[start:stop]) for start, stop in pairwise(ends))
        return [
            whole or (f"{title} ({leaders})" if title else leaders)
            for whole, title, leaders in zip(self._whole_names, self.titles, led, strict=True)
        ]

    @cached_property
    def density(self) -> NDArray[np.float64]:
        """The share of the pairs of members, or of pairs across two sides, with a positive edge."""
        if self.tally is not None:
            return self.tally.density
        graph, sizes = graph_of(self.data), self.sizes
        degrees = self._strengths
        if graph.is_weighted or graph.attraction.data[:1].tolist() != [1]:
            degrees = self._inside(graph.attraction.astype(bool))
        pairs = sizes * (sizes - 1.0)
        if graph.sides is not None:
            second = graph.sides @ self.level.cover
            pairs = 2 * second * (sizes - second)
        return ratio(self._summed(degrees), pairs, np.nan)

    @cached_property
    def conductance(self) -> NDArray[np.float64]:
        if self.tally is not None:
            return self.tally.conductance
        return graph_of(self.data).conductance(self.level.cover)

    @cached_property
    def layers(self) -> list[tuple[Hashable, ...]] | None:
        """The layers that support each community, strongest first; None without several layers."""
        data = self.data
        if isinstance(data, Graph) or len(views := [v for v in data.views if v.is_graph]) < 2:
            return None
        gains = np.column_stack([self._modularities(data.layer(view)) for view in views])
        carried = (gains > 1e-12) & (gains >= _MIN_LAYER_SUPPORT * gains.max(axis=1, keepdims=True))
        return [
            tuple(views[at].name for at in order[:count])
            for order, count in zip(np.argsort(-gains), carried.sum(axis=1), strict=True)
        ]

    @without_collection()
    def to_frame(self, top: int) -> DataFrame:
        import pandas as pd

        count = self.level.n_communities
        columns = {
            "id": np.array(self.level.ids, dtype=np.int64),
            "name": self.names,
            "size": self.sizes,
            "parent": pd.array(self.level.parents or np.full(count, np.nan), dtype="Int64"),
            "density": self.density,
            "conductance": self.conductance,
            "leaders": self.leaders(top),
        }
        if self.layers is not None:
            columns["layers"] = list(map(list, self.layers))
        if self.attributes is not None:
            columns["attributes"] = [list(traits[:top]) for traits in self.traits]
        if self.words is not None:
            columns["words"] = [words[:top] for words in self.words]
        return pd.DataFrame(columns, index=pd.RangeIndex(count, name="community"))

    def links(self) -> csr_array:
        """Return the total weight between main communities. The diagonal is twice that inside."""
        members = indicator(self.level.primary, self.level.n_communities)
        return csr_array(members.T @ (graph_of(self.data).adjacency @ members))

    @without_collection()
    def to_networkx(self, top: int) -> networkx.Graph:
        import networkx

        links, graph = self.links(), networkx.Graph()
        loops = np.bincount(self.level.primary, graph_of(self.data).loops, len(self.sizes))
        table = self.to_frame(top).assign(internal_weight=links.diagonal() / 2 + loops)
        # Numbers and text only, without gaps, so that networkx can write the graph to a file.
        table = flattened(table.drop(columns=[] if self.level.parents else ["parent"]))
        rows = zip(*(table[name].tolist() for name in table), strict=True)
        names = table.columns.tolist()
        graph.add_nodes_from(enumerate(dict(zip(names, row, strict=True)) for row in rows))
        upper = triu(links, 1, format="coo")
        add_edges(graph, upper.row, upper.col, upper.data)
        return graph

    @cached_property
    def _entry_nodes(self) -> NDArray[np.intp]:
        """The node of each entry of ``cover``."""
        return np.repeat(np.arange(len(self.level.nodes)), np.diff(self.level.cover.indptr))

    @cached_property
    def _strengths(self) -> NDArray[np.float64]:
        if self.tally is not None:
            return self.tally.strengths.astype(np.float64)
        return self._inside(graph_of(self.data).attraction)

    def _inside(self, weights: csr_array) -> NDArray[np.float64]:
        """Return for each entry of ``cover`` the node's weight to that community's members."""
        cover = self.level.cover
        return (weights @ cover)[self._entry_nodes, cover.indices] if cover.nnz else np.zeros(0)

    def _summed(self, entries: NDArray[np.float64]) -> NDArray[Any]:
        return np.bincount(self.level.cover.indices, entries, len(self.sizes))

    def _modularities(self, graph: Graph) -> NDArray[np.float64]:
        degrees = graph.attraction.sum(axis=1)
        total = degrees.sum() or 1
        inside = self._summed(self._inside(graph.attraction))
        return inside / total - (degrees @ self.level.cover / total) ** 2

    def _leading(self, top: int) -> tuple[list[Hashable], list[int]]:
        """Return all communities' leaders in one list, and the offsets that divide it."""
        sizes, nodes = self.sizes, self.level.nodes
        places = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        rows = self._entry_nodes[self.standing[places < top]].tolist()
        return [nodes[row] for row in rows], [0, *np.cumsum(np.minimum(sizes, top)).tolist()]


def flattened(summary: DataFrame) -> DataFrame:
    """Return a summary with each of its lists as one text, for a file."""
    lists = summary.columns.intersection(["leaders", "layers", "attributes", "words"])
    return summary.assign(
        **{name: ["; ".join(map(str, row)) for row in summary[name].tolist()] for name in lists}
    )


def _naming_trait(traits: tuple[Trait, ...]) -> str:
    apt = (t for t in traits if t.inside >= _NAMING_SHARE and t.effect >= _NAMING_EFFECT)
    return next((trait.label for trait in apt), "")
