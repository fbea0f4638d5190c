"""Text for a person at a terminal. Labels in it are never read as markup or escapes."""

from __future__ import annotations

import re
import shutil
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..results.level import Level
    from ..results.result import Result

# Control characters, line separators, and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# A graph of more nodes than this is shown by its largest communities' strongest members.
_MOST_NODES, _MOST_COMMUNITIES, _MOST_MEMBERS = 300, 20, 15


def printable(value: object) -> str:
    r"""Return the value as one line, with control characters spelt out.

    >>> print(printable("a\x1b[2J\nb"))
    a\x1b[2J\nb
    """
    return _UNPRINTABLE.sub(lambda found: ascii(found.group())[1:-1], str(value))


def say(message: object) -> None:
    """Write one line to standard error."""
    print(printable(message), file=sys.stderr, flush=True)


def print_result(result: Result, level: int | None = None) -> None:
    """Print a result's levels, then the communities of one of them, to standard output."""
    shown = result.level(level)
    lines = repr(result).split("\n")
    if shown.n_communities:
        lines += ["", *_community_lines(shown, result.levels.index(shown), len(result.levels))]
    print("\n".join(map(printable, lines)))


def _community_lines(level: Level, depth: int, n_levels: int) -> Iterator[str]:
    import numpy as np

    from ..results.level import counted

    members = level.memberships.multiply(level.cover).tocsc()
    sizes, shared = np.diff(members.indptr), np.diff(level.cover.indptr) > 1
    whole = len(level.nodes) <= _MOST_NODES
    listed = np.sort(
        np.argsort(-sizes, kind="stable")[: None if whole else _MOST_COMMUNITIES]
    ).tolist()
    mark = " (* also in another)" if shared.any() else ""
    yield f"Communities{f' of level {depth}' if n_levels > 1 else ''}{mark}:"

    digits, size_width = len(str(listed[-1])), len(counted(int(sizes.max()), "node"))
    for community in listed:
        span = slice(*members.indptr[community : community + 2])
        strongest = np.argsort(-members.data[span], kind="stable")[
            : None if whole else _MOST_MEMBERS
        ]
        rows = np.sort(members.indices[span][strongest]).tolist()
        names = [printable(level.nodes[row]) + ("*" if shared[row] else "") for row in rows]
        size = int(sizes[community])
        names += [f"and {size - len(rows):,} more"] if size > len(rows) else []
        yield from _wrapped(
            f"  {community:>{digits}}  {counted(size, 'node'):>{size_width}}  ", names
        )

    if len(sizes) > len(listed):
        yield f"These are the {len(listed)} largest of {len(sizes):,}. --out FILE.csv lists all."
    elif not whole and sizes.max() > _MOST_MEMBERS:
        yield "--out FILE.csv lists every member."


def _wrapped(heading: str, names: list[str]) -> Iterator[str]:
    """Break lines between names only, since a name may hold spaces."""
    width = min(shutil.get_terminal_size().columns, 100)
    line = heading + names[0]
    for name in names[1:]:
        if len(line) + len(name) + 3 > width:
            yield line + ","
            line = " " * len(heading) + name
        else:
            line += ", " + name
    yield line
