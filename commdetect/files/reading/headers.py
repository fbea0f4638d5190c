"""Tells whether an edge list has a header, and what the names in it mean."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from .cells import MOST_TITLE_ROWS, SPACE, Row, Table, commonest
from .numbers import MISSING, is_number

_ENDS = (
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("src", "dest"),
    ("src", "tgt"),
    ("src", "trg"),
    ("source", "destination"),
    ("origin", "destination"),
    ("sender", "receiver"),
    ("sender", "recipient"),
    ("ego", "alter"),
    ("quelle", "ziel"),
)
WEIGHTS = ("weight", "weights", "edgeweight", "w", "value", "strength", "count", "score", "sign")
LAYERS = ("layer", "layers")
TIMES = ("time", "timestamp", "date", "year")
_SELDOM_AN_END = ("", "id", "edge", "index", "type")
_NODE_WORDS = re.compile(
    r"(node|vertex|actor|person|user|name|character|author|gene|protein|friend|follower|followee"
    r"|following|parent|child|citing|cited|head|tail|start|end|item|member|id)s?[12ab]?"
)


def plain(name: str) -> str:
    """Return a column's name without case, punctuation, or an ending such as "node id".

    >>> plain("FromNodeId"), plain("Source_ID"), plain("ID")
    ('from', 'source', 'id')
    """
    name = re.sub(r"[\W_]", "", name.casefold())
    return re.sub(r"(?<=..)(node|vertex)?(id|name|label)?$", "", name, count=1)


def find(names: Sequence[str], wanted: Collection[str]) -> int | None:
    """Return the position of the first wanted name that a column has."""
    plains = [plain(name) for name in names]
    return next((plains.index(name) for name in wanted if name in plains), None)


def named_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """Return the columns that are called source and target, or the like."""
    plains = [plain(name) for name in names]
    pairs = (pair for pair in _ENDS if set(pair) <= set(plains))
    return next(((plains.index(source), plains.index(target)) for source, target in pairs), None)


def possible_ends(names: Sequence[str], taken: Collection[int | None]) -> list[int]:
    """Return the columns that may hold nodes, from the left."""
    free = [at for at in range(len(names)) if at not in taken and plain(names[at]) not in TIMES]
    likely = [at for at in free if plain(names[at]) not in _SELDOM_AN_END]
    return likely if len(likely) >= 2 else free


def take_header(table: Table, header: bool | None) -> list[str] | None:
    """Remove any title and header from the table, and return the names of the columns."""
    if header is False:
        return None
    named = (at for at, row in enumerate(table.head[:MOST_TITLE_ROWS]) if named_ends(row.cells))
    at = next(named, None)
    # A header that follows edges, as where files were joined, has no title above it.
    if at is not None and not any(_resembles_edge(table, above) for above in range(at)):
        table.skip_title(at)
    else:
        titles = table.count_title_rows()
        while titles < MOST_TITLE_ROWS and _is_sentence(table, titles):
            titles += 1
        is_header = header or _is_header(table, titles)
        if is_header or all(_is_sentence(table, above) for above in range(titles)):
            table.skip_title(titles)
        if not is_header:
            return _commented_header(table)
    names = table.head.pop(0)
    cells = names.cells[: names.width]
    return ["", *cells] if _lacks_first_name(names, table.head) else cells


def _lacks_first_name(header: Row, body: list[Row]) -> bool:
    """R's write.table gives the column of row numbers no name."""
    numbered = [row.cells[0] for row in body[:3]] == ["1", "2", "3"]
    return numbered and len(body[0].cells) == len(header.cells) + 1


def _is_sentence(table: Table, at: int) -> bool:
    """Say whether a row is several words that are neither an edge nor the header of those below."""
    row, body = table.head[at], table.head[at + 1 :]
    if table.delimiter != SPACE or row.width == 1:
        return bool(body) and row.width == 1 and " " in row.cells[0]
    misfit = row.width != commonest([other.width for other in body[:1000]] or [row.width])
    return misfit and not _lacks_first_name(row, body) and _is_header(table, at)


def _labels_below(table: Table, at: int) -> set[str]:
    return {cell for row in table.head[at + 1 :] for cell in row.cells}


def _resembles_edge(table: Table, at: int) -> bool:
    row = table.head[at]
    ends = row.cells[:2]
    return row.width == table.usual_width() and (
        all(map(is_number, ends)) or not _labels_below(table, at).isdisjoint(ends)
    )


def _is_header(table: Table, at: int) -> bool:
    cells, body = table.head[at].cells, table.head[at + 1 :][:1000]
    if len(cells) < 2 or not body:
        return False
    if not cells[0]:
        return table.head[at].width > 2 and all(row.cells[0].isdigit() for row in body)
    return _is_default_header(cells[:2], body) or _names_columns(table, at, body)


def _names_columns(table: Table, at: int, body: list[Row]) -> bool:
    """Say whether a row is words that name what stands below them."""
    cells, below = table.head[at].cells, _labels_below(table, at)
    if any(is_number(cell) or (cell and cell.lower() in MISSING) for cell in cells):
        return False
    has_role = find(cells[2:], (*WEIGHTS, *LAYERS, *TIMES)) is not None
    if has_role and below.isdisjoint(filter(None, cells[2:])):
        return True
    return below.isdisjoint(cells[:2]) and (
        _heads_numbers(cells, body) or _names_ends(table, cells, below)
    )


def _heads_numbers(cells: list[str], body: list[Row]) -> bool:
    for column, name in enumerate(cells):
        values = [row.cells[column] for row in body if column < row.width and row.cells[column]]
        if name and values and all(map(is_number, values)):
            return True
    return False


def _names_ends(table: Table, cells: list[str], below: set[str]) -> bool:
    """Say whether the first two cells are words for nodes, such as gene1 and gene2, or u and v."""
    first, second = map(plain, cells[:2])
    stems = tuple(re.sub(r"(?<=...)[12ab]$", "", name) for name in (first, second) if len(name) > 2)
    if any(label.casefold().startswith(stems) for label in below):
        return False  # node1 and node2, above node3 and node4.
    twins = len(first) > 2 and first[:-1] == second[:-1] and first[-1] + second[-1] in ("12", "ab")
    n_words = sum(bool(_NODE_WORDS.fullmatch(name)) for name in (first, second))
    worded = n_words >= (2 if table.delimiter == SPACE else 1)  # CSV files mostly have a header.
    letters = first + second in ("uv", "ij", "xy") and all(len(label) != 1 for label in below)
    return twins or worded or letters


def _is_default_header(names: list[str], body: list[Row]) -> bool:
    """pandas calls unnamed columns 0 and 1, and R calls them V1 and V2, or X1 and X2."""
    if names not in (["0", "1"], ["V1", "V2"], ["X1", "X2"]):
        return False
    alike = re.compile(rf"{names[0][:-1]}[-+]?\d+", re.IGNORECASE)
    return not any(alike.fullmatch(cell) for row in body for cell in row.cells[:2])


def _commented_header(table: Table) -> list[str] | None:
    """Return the names in a comment such as "# source target time" above the data."""
    above = [text for line, text in table.comments if line < table.head[0].line]
    for text in reversed(above):
        text = text.lstrip("".join(table.marks))
        names = text.split(None if table.delimiter == SPACE else table.delimiter)
        names = [name.strip() for name in names]
        known = named_ends(names) or find(names, ("weight", "layer", *TIMES))
        if len(names) == table.usual_width() and known is not None:
            return names
    return None
