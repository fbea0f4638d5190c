"""What :func:`stability` returns."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING

from ..base.wording import counted

if TYPE_CHECKING:
    from pandas import DataFrame

    from ..results.result import Result

_MAX_LISTED = 5
# A node is listed as unstable if it keeps its community in less than this share of the runs.
_UNSURE = 0.75


@dataclass(frozen=True, eq=False, repr=False)
class Stability:
    """How often the communities of ``result`` recurred when the data were resampled.

    Each table but ``edges`` has a ``level`` column, an index into ``result.levels``, and numbers
    communities as ``result`` does. Every ``stability`` is corrected for chance: 1 means the same in
    every run, and 0 no more similar than random groups of the same sizes.
    """

    result: Result
    """The fit to all of the data. It carries these tables into its reports and saved files."""
    runs: int
    """The number of resamples behind the figures."""
    resampled: str
    """What was drawn: "people", "simulated people" (from a correlation matrix), "edges", or
    "edges and table cells"."""
    levels: DataFrame
    """A row for each level: level, best, n_communities and stability (the mean over the nodes that
    have edges)."""
    nodes: DataFrame
    """A row for each node and level: level, node, community, stability and same_community (the
    share of the runs in which the node kept its main community, not corrected for chance). Within a
    level, rows follow ``result.nodes``."""
    communities: DataFrame
    """level, community, size, stability, jaccard (the mean overlap with its match in a run) and
    intact (the share of the runs in which it had exactly the same members)."""
    memberships: DataFrame
    """level, node, community, membership (in ``result``), its mean and 95% interval (low, high)
    over the runs, and member_rate: the share of the runs in which the node was a member."""
    counts: DataFrame
    """How often each number of communities was found: level, n_communities, runs and share."""
    notes: tuple[str, ...] = ()
    """How the data were resampled, and anything that limits the figures."""
    edges: DataFrame | None = None
    """For ratings, a row for each pair of items: source, target, weight (with the raw items'
    signs), its mean and 95% interval (low, high) over the runs, and edge_rate: the share of the
    runs in which the pair had an edge."""

    @classmethod
    def of(cls, result: Result) -> Stability | None:
        """Return the stability figures that are stored in ``result``, or None."""
        return cls(result, **result.stability_tables) if result.stability_tables else None

    def attached(self) -> Stability:
        """Return a copy whose ``result`` carries the figures."""
        kept = {name: getattr(self, name) for name in _FIGURES}
        return replace(self, result=replace(self.result, stability_tables=kept))

    @property
    def score(self) -> float:
        """The stability of the recommended level."""
        return float(self.levels["stability"].iloc[self.result.best_index])

    def __repr__(self) -> str:
        runs = counted(self.runs, "resample")
        lines = [f"Stability of {self.result.method} over {runs} of {self.resampled}"]
        for row in self.levels.itertuples():
            size = counted(row.n_communities, "community", "communities")
            mark = " (best)" if row.best and len(self.levels) > 1 else ""
            lines.append(f"  level {row.level}: {size}, stability {row.stability:.2f}{mark}")
            counts = self.counts[self.counts["level"] == row.level].nlargest(_MAX_LISTED, "runs")
            found = ", ".join(
                f"{c.n_communities:,} in {counted(c.runs, 'run')}" for c in counts.itertuples()
            )
            lines.append(f"    communities found: {found}")
            nodes = self.nodes[self.nodes["level"] == row.level]
            unsure = nodes[nodes["same_community"] < _UNSURE].nsmallest(
                _MAX_LISTED, "same_community"
            )
            if len(unsure):
                names = ", ".join(f"{n.node} {n.same_community:.0%}" for n in unsure.itertuples())
                lines.append(f"    least often in their community: {names}")
        return "\n".join([*lines, *(f"  {note}" for note in self.notes)])


_FIGURES = [field.name for field in fields(Stability) if field.name != "result"]
