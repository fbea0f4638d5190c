"""Text for a person at a terminal. Labels in it are never read as markup or escapes."""

from __future__ import annotations

import re
import shutil
import sys
from collections.abc import Iterator
from math import isnan
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pandas import DataFrame

    from ..results.result import Result
    from ..results.summary import Profiles

# Control characters, line separators, and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# Above this many nodes, only the leading members of the largest communities are printed.
_MAX_NODES = 300
_MAX_COMMUNITIES = 20
_MAX_MEMBERS = 15
_MAX_SUMMARIZED = 50


def printable(value: object) -> str:
    r"""Return the value as one line, with control characters spelt out.

    >>> print(printable("a\x1b[2J\nb"))
    a\x1b[2J\nb
    """
    return _UNPRINTABLE.sub(lambda found: ascii(found.group())[1:-1], str(value))


def say(message: object) -> None:
    """Write one line to standard error."""
    print(printable(message), file=sys.stderr, flush=True)


def print_result(result: Result) -> None:
    """Print a result's levels, then the communities of the recommended one, to standard output."""
    lines = repr(result).split("\n")
    if result.best.n_communities:
        where = f" of level {result.best_index}" if len(result.levels) > 1 else ""
        lines += ["", *_community_lines(result.profiles(), where)]
    print("\n".join(map(printable, lines)))


def print_table(table: DataFrame) -> None:
    """Print a table in columns: numbers to the right, with two decimals, and text to the left."""
    columns = []
    for name, column in table.items():
        spell = "{:z.2f}".format if column.dtype.kind == "f" else printable
        cells = [str(name), *map(spell, column.tolist())]
        align = str.rjust if column.dtype.kind in "if" else str.ljust
        columns.append([align(cell, max(map(len, cells))) for cell in cells])
    for row in zip(*columns, strict=True):
        print("  ".join(row).rstrip())


def print_summary(summary: DataFrame) -> None:
    """Print the largest communities of a summary, each with its leaders and attributes."""
    from ..base.wording import counted

    listed = summary.nlargest(_MAX_SUMMARIZED, "size").sort_index()
    for number, row in listed.to_dict("index").items():
        facts = [counted(row["size"], "node")]
        shares = ("density", "conductance", "stability")
        facts += [f"{x} {row[x]:z.2f}" for x in shares if x in row and not isnan(row[x])]
        facts += [f"p = {row['p_value']:.2g}"] if "p_value" in row else []
        facts += [] if row["parent"] is None else [f"part of {row['parent']}"]
        facts += [] if row["id"] == number else [f"id {row['id']}"]
        lines = [f"{number}  {row['name']}", f"    {', '.join(facts)}"]
        for column in ("leaders", "layers", "attributes", "words"):
            if row.get(column):
                lines += _wrapped(f"    {column}: ", list(map(printable, row[column])))
        print("\n".join(map(printable, lines)))
    if len(listed) < len(summary):
        print(f"These are the {len(listed)} largest of {len(summary):,}. --out FILE.csv lists all.")


def _community_lines(profiles: Profiles, where: str) -> Iterator[str]:
    import numpy as np

    from ..base.wording import counted

    level, sizes = profiles.level, profiles.sizes
    shared, whole = set(level.overlapping), len(level.nodes) <= _MAX_NODES
    listed = sorted(np.argsort(-sizes, kind="stable")[: None if whole else _MAX_COMMUNITIES])
    yield f"Communities{where}{' (* also in another)' if shared else ''}:"

    leaders = profiles.leaders(_MAX_NODES if whole else _MAX_MEMBERS)
    digits, size_width = len(str(listed[-1])), len(counted(int(sizes.max()), "node"))
    for community in listed:
        size, title = int(sizes[community]), profiles.titles[community]
        nodes = sorted(leaders[community], key=level.nodes.index) if whole else leaders[community]
        names = [printable(node) + ("*" if node in shared else "") for node in nodes]
        names += [f"and {size - len(names):,} more"] if size > len(names) else []
        heading = f"  {community:>{digits}}  {counted(size, 'node'):>{size_width}}  "
        if title:
            yield heading + title
            heading = " " * len(heading)
        yield from _wrapped(heading, names)

    if len(sizes) > len(listed):
        yield f"These are the {len(listed)} largest of {len(sizes):,}. --out FILE.csv lists all."
    elif not whole and sizes.max() > _MAX_MEMBERS:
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
