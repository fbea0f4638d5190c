"""Seeded generators of graphs with known communities. Nodes are numbered in random order."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field

from commdetect import Dataset, OptionError, Sample

Share = Annotated[float, Field(ge=0, le=1)]


class Generated(Dataset):
    """A data set that is drawn at random."""

    seed: int = Field(default=0, ge=0)
    """The random seed."""


class Hierarchical(Generated):
    """Blocks within blocks, with a truth for each level."""

    name = "hierarchical"
    credit = "A nested planted partition, after Arenas, Díaz-Guilera & Pérez-Vicente 2006"

    branching: tuple[Annotated[int, Field(ge=2)], ...] = Field(default=(4, 4), min_length=1)
    """For each level, finest first, how many of its blocks make one block of the next."""
    community_size: int = Field(default=25, ge=2)
    """The nodes in each of the finest blocks."""
    degrees: tuple[Annotated[float, Field(ge=0)], ...] = (10.0, 5.0, 2.0)
    """A node's mean number of edges in its finest block, then in the rest of each larger one."""

    def load(self) -> Sample:
        from .blocks import nested_blocks

        if len(self.degrees) != len(self.branching) + 1:
            raise OptionError(
                f"branching={self.branching} needs {len(self.branching) + 1} degrees, one for each "
                f"level and one for the rest of the graph, but degrees={self.degrees}."
            )
        return nested_blocks(self)


class PlantedMultiplex(Generated):
    """Layers that each show only some of the communities, and layers of noise."""

    name = "planted-multiplex"
    credit = "A planted partition in each layer, after Condon & Karp 2001"

    nodes: int = Field(default=300, ge=2)
    """The number of nodes."""
    communities: int = Field(default=4, ge=1)
    """The number of communities, which are equally large."""
    layers: int = Field(default=2, ge=1)
    """The number of layers that show communities."""
    shown_in: int = Field(default=1, ge=1)
    """The number of those layers in which each community appears."""
    noise_layers: int = Field(default=1, ge=0)
    """The number of further layers, which are random."""
    p_in: Share = 0.2
    """The chance of an edge inside a community that the layer shows."""
    p_out: Share = 0.02
    """The chance of any other edge in such a layer."""
    p_noise: Share = 0.05
    """The chance of an edge in a layer of noise."""

    def load(self) -> Sample:
        from .blocks import layered_blocks

        require_at_most(self, "communities", "nodes")
        require_at_most(self, "shown_in", "layers")
        return layered_blocks(self)


class PlantedOverlap(Generated):
    """Overlapping communities with heavy-tailed degrees; fast enough for millions of nodes."""

    name = "planted-overlap"
    credit = "Edges in proportion to node weights, after Chung & Lu 2002"

    nodes: int = Field(default=1000, ge=2)
    """The number of nodes."""
    community_size: int = Field(default=50, ge=2)
    """The mean number of members of a community."""
    overlap: Share = 0.2
    """The share of the nodes that are in several communities."""
    memberships: int = Field(default=2, ge=2)
    """The number of communities that each of those nodes is in."""
    mixing: Share = 0.2
    """The share of the edges that join nodes with no community in common."""
    degree: float = Field(default=20, gt=0)
    """The mean degree."""
    degree_exponent: float = Field(default=2.5, gt=2)
    """The exponent of the power law that the nodes' weights follow."""

    def load(self) -> Sample:
        from .overlap import overlapping_communities

        require_at_most(self, "community_size", "nodes")
        return overlapping_communities(self)


class PlantedEvents(Generated):
    """A series of graphs for track, in which communities merge, split, are born and die."""

    name = "planted-events"
    credit = "After the benchmarks of Greene, Doyle & Cunningham 2010"

    communities: int = Field(default=6, ge=1)
    """The number of communities at the start."""
    community_size: int = Field(default=30, ge=4)
    """The members of each of those, and of one that is born."""
    degree: float = Field(default=10, gt=0)
    """The mean degree in each step, before repeated edges are merged."""
    mixing: Share = 0.2
    """The share of the edges that are drawn without regard to communities."""
    absence: float = Field(default=0, ge=0, lt=1)
    """The chance that a node is missing from a step."""
    events: tuple[Literal["merged", "split", "born", "died"], ...] = (
        "merged",
        "split",
        "born",
        "died",
    )
    """What happens, in order. Without any, the series is stationary."""
    gap: int = Field(default=4, ge=1)
    """The steps before the first event, and from each to the next."""
    steps: int | None = Field(default=None, ge=1)
    """The number of graphs. By default they end a gap after the last event."""
    turnover: bool = True
    """Whether nodes arrive at a birth and leave at a death. Otherwise they change community."""

    def load(self) -> Sample:
        from .events import changing_blocks

        return changing_blocks(self)


class PowerLaws(Generated):
    """A benchmark whose degrees and community sizes follow power laws."""

    nodes: int = Field(default=1000, ge=4)
    """The number of nodes."""
    max_degree: int = Field(default=50, ge=1)
    """The largest degree."""
    min_size: int = Field(default=20, ge=2)
    """The minimum size of a community."""
    max_size: int = Field(default=100, ge=2)
    """The maximum size of a community."""
    degree_exponent: float = Field(default=2, ge=0, le=10)
    """The exponent of the power law of degrees."""
    size_exponent: float = Field(default=1, ge=0, le=10)
    """The exponent of the power law of community sizes."""

    def require_ordered_limits(self) -> None:
        require_at_most(self, "max_degree", "nodes")
        require_at_most(self, "min_size", "max_size")
        require_at_most(self, "max_size", "nodes")


class LFR(PowerLaws):
    """The LFR benchmark: power-law degrees and community sizes, with or without overlap."""

    name = "lfr"
    credit = "Lancichinetti, Fortunato & Radicchi 2008; Lancichinetti & Fortunato 2009"

    mixing: Share = 0.3
    """The share of each node's edges that go to nodes with no community in common."""
    degree: float = Field(default=20, ge=1)
    """The mean degree."""
    overlapping_nodes: int = Field(default=0, ge=0)
    """The number of nodes that are in several communities."""
    memberships: int = Field(default=2, ge=1)
    """The number of communities that each of those nodes is in."""

    def load(self) -> Sample:
        from .lfr import lfr_graph

        require_at_most(self, "degree", "max_degree")
        require_at_most(self, "overlapping_nodes", "nodes")
        self.require_ordered_limits()
        return lfr_graph(self)


class ABCD(PowerLaws):
    """The ABCD benchmark: power laws as in LFR, with a background graph and outliers."""

    name = "abcd"
    credit = "Kamiński, Prałat & Théberge 2021; with outliers, 2023"

    xi: Share = 0.2
    """The share of each node's edges that are drawn without regard to communities."""
    outliers: int = Field(default=0, ge=0)
    """The number of nodes that are in no community. All their edges ignore the communities."""
    min_degree: int = Field(default=5, ge=1)
    """The smallest degree."""
    degree_exponent: float = Field(default=2.5, ge=0, le=10)
    """The exponent of the power law of degrees."""
    size_exponent: float = Field(default=1.5, ge=0, le=10)
    """The exponent of the power law of community sizes."""

    def load(self) -> Sample:
        from .abcd import abcd_graph

        require_at_most(self, "min_degree", "max_degree")
        self.require_ordered_limits()
        if self.nodes - self.outliers < self.min_size:
            raise OptionError(
                f"nodes={self.nodes} with outliers={self.outliers} leave too few for a community "
                f"of min_size={self.min_size}. Lower outliers."
            )
        return abcd_graph(self)


def require_at_most(dataset: Dataset, smaller: str, larger: str) -> None:
    low, high = getattr(dataset, smaller), getattr(dataset, larger)
    if low > high:
        raise OptionError(
            f"{dataset.name} cannot have {smaller}={low} with {larger}={high}. "
            f"Lower {smaller} or raise {larger}."
        )
