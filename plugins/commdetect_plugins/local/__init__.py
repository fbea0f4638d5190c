"""Finds the community around a few nodes, without partitioning the rest of the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from commdetect import Expander, hookimpl

if TYPE_CHECKING:
    from commdetect import Graph

    from ..core.arrays import Ints


class Growth(Expander):
    """Grow a set along edges in triangles, and keep the size that best explains its edges."""

    name = "growth"

    max_size: int = Field(default=2000, ge=1)
    """The maximum size of the community. It also bounds the time if there is none to find."""

    def expand(self, graph: Graph, seeds: Ints) -> Ints:
        from .growth import expand

        return expand(graph, seeds, self.max_size)


@hookimpl
def commdetect_expanders() -> list[type[Expander]]:
    return [Growth]
