"""A sample of a column's cells, with the tests that infer its role."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from ...base.errors import first_few
from ...base.wording import quoted
from . import names
from .labels import in_digits
from .numbers import MISSING, is_number

SAMPLE_ROWS = 10_000
"""The roles of columns are judged by this many rows."""

_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}([ T].*)?|\d\d?:\d\d(:[\d.]+)?")
# Years, dates as 20240131, and Unix times from 1980 on in seconds down to nanoseconds.
_TIME = re.compile(
    r"(19|20)\d\d((0\d|1[012])[0-3]\d(\d{6})?)?|([3-9]\d{8}|[12]\d{9})(\d{3}){0,3}(\.\d+)?"
)
# A column with only such round numbers holds amounts, not times.
_ROUND = re.compile(r"\d{1,3}0{7,}(\.0*)?")
_WHOLE = re.compile(r"[-+]?\d+([.,]0*)?")
_MAX_SHOWN = 16


@dataclass(frozen=True, eq=False)
class Column:
    position: int
    name: str | None
    """None in a table without a header."""
    cells: Sequence[str]

    @cached_property
    def plain_name(self) -> str | None:
        return None if self.name is None else names.plain(self.name)

    @cached_property
    def labels(self) -> set[str]:
        """The distinct cells that are not empty."""
        return set(self.cells) - {""}

    @cached_property
    def values(self) -> Counter[str]:
        """How often each cell occurs, other than those that stand for no value."""
        return Counter({x: n for x, n in Counter(self.cells).items() if x.lower() not in MISSING})

    @cached_property
    def is_numeric(self) -> bool:
        """Whether most values are numbers.

        The others are then typos, which are reported by line.
        """
        numbers = sum(count for cell, count in self.values.items() if is_number(cell))
        return 2 * numbers >= self.values.total() > 0

    @cached_property
    def has_words(self) -> bool:
        return not all(map(is_number, self.values))

    @cached_property
    def has_fractions(self) -> bool:
        return self.is_numeric and any(
            not _WHOLE.fullmatch(in_digits(label)) and is_number(label) for label in self.labels
        )

    @property
    def holds_dates(self) -> bool:
        return self._all(_DATE)

    @property
    def may_hold_times(self) -> bool:
        return self._all(_TIME) and not self._all(_ROUND)

    @property
    def holds_categories(self) -> bool:
        """Whether the column repeats a few words, as a column of relation types does."""
        return not self.is_numeric and 0 < len(self.labels) <= max(3, len(self.cells) / 4)

    @cached_property
    def is_sorted(self) -> bool:
        try:
            values = list(map(float, self.cells))
        except ValueError:
            return False
        return values == sorted(values)

    @property
    def rises(self) -> bool:
        """Whether numbers rise down the column, as row numbers and times do but not layers."""
        if not (self.is_sorted and len(self.labels) > 1):
            return False
        return not len(self.cells) > len(self.labels) >= float(self.cells[-1])

    @property
    def counts_rows(self) -> bool:
        """Whether this is a first column of 0, 1, 2 or 1, 2, 3 and so on."""
        start = int(self.cells[0] == "1")
        return self.position == 0 and all(x == str(n) for n, x in enumerate(self.cells, start))

    def n_shared(self, other: Column) -> int:
        return len(self.labels & other.labels)

    def overlap(self, other: Column) -> float:
        """Return the Jaccard index of the two columns' labels."""
        return self.n_shared(other) / max(len(self.labels | other.labels), 1)

    def n_equal(self, other: Column) -> int:
        """Count the rows in which both columns have the same label."""
        return sum(
            ours == theirs != "" for ours, theirs in zip(self.cells, other.cells, strict=True)
        )

    def seldom_equals(self, other: Column) -> bool:
        """Whether the columns are equal in far fewer rows than they would be by chance."""
        theirs = Counter(other.cells)
        return 4 * self.n_equal(other) <= fmean(theirs[cell] for cell in self.cells)

    def _all(self, pattern: re.Pattern[str]) -> bool:
        return bool(self.labels) and all(map(pattern.fullmatch, self.labels))

    def __str__(self) -> str:
        values = ", ".join(quoted(x, 24) for x in [x for x in dict.fromkeys(self.cells) if x][:3])
        return f"{repr(self.name) if self.name else self.position + 1} ({values or 'empty'})"


def shown(columns: Iterable[Column]) -> str:
    """Return a sentence that lists the columns, with a few values of each."""
    return f"The columns are {first_few(columns, _MAX_SHOWN)}."
