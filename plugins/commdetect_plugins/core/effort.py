"""Refusing, before it starts, a run that would not end in reasonable time."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from commdetect import GraphError, Method

if TYPE_CHECKING:
    from commdetect import Graph


class CostlyMethod(Method):
    """A method whose cost can grow much faster than the graph."""

    max_minutes: float = Field(default=10, gt=0)
    """Refuse to run if a rough estimate of the time, made beforehand, exceeds this many minutes."""

    def require_time(self, seconds: float, graph: Graph, alternative: str = "Use auto") -> None:
        """Raise if the estimate exceeds the limit. No clock is read, so runs are reproducible."""
        if seconds > 60 * self.max_minutes:
            raise GraphError(
                f"{self.name} would take roughly {_duration(seconds)} on {graph.n_nodes:,} nodes "
                f"and {graph.n_edges:,} edges. {alternative}, or pass "
                f"max_minutes={int(seconds / 60) + 1} to wait for it."
            )


def _duration(seconds: float) -> str:
    for unit, length in ("years", 365 * 86_400), ("days", 86_400), ("hours", 3600), ("minutes", 60):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.3g} seconds"
