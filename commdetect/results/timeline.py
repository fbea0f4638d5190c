"""What :func:`track` returns."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from typing import TYPE_CHECKING

from ..base.errors import OptionError, first_few
from ..base.wording import counted
from .result import Result

if TYPE_CHECKING:
    from pandas import DataFrame

_MAX_NOTES = 20


@dataclass(frozen=True, eq=False, repr=False)
class Timeline:
    """Communities over time. A community has the same id in every result."""

    results: list[Result]
    """One for each window, on its own nodes and edges."""
    times: list[Hashable]
    """The start, key or position of each window."""
    events: DataFrame
    """A row for each birth, death, merge and split at the recommended level: ``step``, ``time``,
    ``event``, and the ids ``before`` and ``after``."""

    @property
    def notes(self) -> tuple[str, ...]:
        """The windows' notes, each listed once with its times. Only the first 20 are listed."""
        times: dict[str, list[Hashable]] = {}
        for time, result in zip(self.times, self.results, strict=True):
            for note in dict.fromkeys(result.notes):
                times.setdefault(note, []).append(time)
        notes = [
            f"At every time: {note}"
            if len(own) == len(self.times)
            else f"At time {first_few(own, 3)}: {note}"
            for note, own in times.items()
        ]
        if (n_more := len(notes) - _MAX_NOTES) > 0:
            notes[_MAX_NOTES:] = [f"The windows' own results have {counted(n_more, 'more note')}."]
        return tuple(notes)

    def to_frame(self, *, confidence: bool = False) -> DataFrame:
        """Return the rows of :meth:`Level.to_frame` at each ``step`` and ``time``.

        Parameters
        ----------
        confidence
            Add each node's confidence. It is computed from the edges of that window alone.
        """
        return self._stacked([each.best.to_frame(confidence=confidence) for each in self.results])

    def summary(self) -> DataFrame:
        """Return the rows of :meth:`Result.summary` at each ``step`` and ``time``."""
        return self._stacked([result.summary().reset_index() for result in self.results])

    def _stacked(self, frames: list[DataFrame]) -> DataFrame:
        import pandas as pd

        for step, frame in enumerate(frames):
            frame.insert(0, "step", step)
            frame.insert(1, "time", [self.times[step]] * len(frame))
        return pd.concat([frame for frame in frames if len(frame)] or frames, ignore_index=True)

    def rename(self, names: Mapping[int, str]) -> Timeline:
        """Return a copy in which communities have your ``names``, a dict from id to name."""
        known = {lasting for result in self.results for lasting in result.best.ids}
        if unknown := [lasting for lasting in names if lasting not in known]:
            raise OptionError(f"No community has the id {unknown[0]!r}. summary() lists them.")
        results = [
            result.rename({at: names[x] for at, x in enumerate(result.best.ids) if x in names})
            for result in self.results
        ]
        return replace(self, results=results)

    def save(self, path: str | PathLike[str]) -> None:
        """Write everything to the file ``path``, which :func:`commdetect.load` restores."""
        from ..files.storage import save

        save(self, path)

    def report(self, path: str | PathLike[str], title: str | None = None) -> None:
        """Write one self-contained HTML page to the file ``path``, under the heading ``title``."""
        from ..reporting import write_timeline_report

        write_timeline_report(self, path, title=title)

    def describe(self) -> str:
        """Return the numbers of windows, communities and events."""
        counts = [result.best.n_communities for result in self.results]
        each = counted(max(counts), "community", "communities")
        each = each if min(counts) == max(counts) else f"{min(counts):,} to {each}"
        kinds = self.events["event"].value_counts(sort=False).items()
        events = ", ".join(f"{count:,} {kind}" for kind, count in kinds) or "no events"
        return f"{counted(len(counts), 'window')} of {each}; {events}"

    def __repr__(self) -> str:
        heading = f"Timeline of {self.results[0].method}: {self.describe()}"
        return "\n".join([heading, *(f"  {note}" for note in self.notes)])
