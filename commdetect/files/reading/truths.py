"""Reads known communities."""

from __future__ import annotations

import re
import warnings
from collections.abc import Hashable, Iterable

from ...base.atomic import FilePath
from ...base.errors import OptionError, suggest
from ...results.level import counted
from ..writing import CSV_COLUMNS, label_texts, typed_text
from . import headers
from .attributed import as_text
from .cells import COMMENTS, MOST_TITLE_ROWS, Row, Table
from .graphs import ATTRIBUTED, format_of
from .labels import appearance, near_twins
from .numbers import is_number
from .source import UTF8, Source, log, opened

_NODES = ("node", "nodes", "vertex", "id", "name", "member", "actor", "item", "person", "user")
_GROUPS = (
    *("community", "communities", "group", "cluster", "class", "modularityclass", "module"),
    *("truth", "groundtruth", "membership", "partition", "category", "club"),
)
_NO_GROUP = ("", "NA", "NaN", "#N/A")


def read_truth(
    path: FilePath,
    nodes: Iterable[Hashable] | None = None,
    *,
    format: str | None = None,
    column: str | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    comments: str | None = COMMENTS,
    encoding: str = UTF8,
    sheet: str | None = None,
) -> list[set[Hashable]]:
    """Read known communities. They may overlap, and may leave nodes out.

    Parameters
    ----------
    path
        A table, as text or xlsx, or a GML, GraphML or GEXF file.
    nodes
        The graph's own labels, to use in place of their text: 7 for "7".
    format
        "groups" for one community a line, or "members" for a node and its community a line.
    column
        The column or node attribute that holds the communities.
    header, delimiter, comments, encoding, sheet
        As for :func:`read_graph`.

    Returns
    -------
    list of set
        The nodes of each community.
    """
    if format not in (None, "groups", "members"):
        raise OptionError(f"format={format!r} must be 'groups' or 'members' for a truth.")
    own = [] if nodes is None else list(nodes)
    named = dict(zip(label_texts(own), own, strict=True))
    with opened(path, encoding) as source:
        if (kind := format_of(source)) in ATTRIBUTED:
            groups = _from_attribute(source, kind, column, set(named))
        else:
            table = Table(source, delimiter, None, sheet, comments)
            table.head = list(table.rows())
            groups = _from_table(table, format, column, header, set(named))
    if not groups:
        raise source.error("It puts no node in a community.")
    size = counted(len(groups), "community", "communities")
    log.info("Read %s: %s of %s.", source.name, size, counted(len(set().union(*groups)), "node"))
    named = {appearance(text): node for text, node in named.items()} | named
    return [{named.get(x, named.get(appearance(x), x)) for x in group} for group in groups]


def _grouped(source: Source, pairs: Iterable[tuple[str, str]]) -> list[set[str]]:
    groups: dict[str, set[str]] = {}
    for node, group in pairs:
        if group not in _NO_GROUP:
            groups.setdefault(appearance(group), set()).add(node)
    if note := near_twins(list(groups), "communities", loosely=True):
        warnings.warn(f"{source.name}: {note}", stacklevel=4)
    return list(groups.values())


def _no_column(source: Source, names: list[str]) -> Exception:
    return source.error(
        f"Name what holds the communities with column= (--truth-column). {suggest('', names)}"
    )


def _from_attribute(
    source: Source, kind: str, column: str | None, known: set[str]
) -> list[set[str]]:
    graph = ATTRIBUTED[kind](source)
    if column is None:
        names = list(graph.of_nodes)
        if (at := headers.find(names, (*_GROUPS, "value", "gt"))) is None:
            raise _no_column(source, names)
        column = names[at]
    values = graph.attribute(graph.of_nodes, "column", column, needed=True) or []
    choices = list(map(str, graph.labels(None))), graph.ids
    labels = max(choices, key=lambda texts: len(known.intersection(texts)))
    return _grouped(source, zip(labels, map(as_text, values), strict=True))


def _from_table(
    table: Table, format: str | None, column: str | None, header: bool | None, known: set[str]
) -> list[set[str]]:
    names = None
    if header or (header is None and format != "groups"):
        names = _take_header(table, column, header, known)
    if names is not None and format != "groups":
        return _grouped(table.source, _from_columns(table, names, column))
    if column is not None:
        raise table.source.error(f"column={column!r}, but no header has that name.")
    if (format or _layout(table, known)) == "members":
        _require_nodes(table, table.head, 0)
        pairs = ((row.cells[0], group) for row in table.head for group in row.cells[1:])
        return _grouped(table.source, pairs)
    # Lines may start with the community's name, as in "circle0" or "red:".
    firsts = {row.cells[0] for row in table.head}
    titled = all(re.fullmatch(r"circle\d+|.+:", first) for first in firsts) and not known & firsts
    first = 1 if titled else 0
    return [group for row in table.head if (group := set(row.cells[first:]) - {""})]


def _take_header(
    table: Table, column: str | None, header: bool | None, known: set[str]
) -> list[str] | None:
    wanted = _GROUPS if column is None else [headers.plain(column)]
    for at, row in enumerate(table.head[:MOST_TITLE_ROWS]):
        if not known.isdisjoint(row.cells[:1]):
            break
        names_nodes = column or headers.find(row.cells, (*_NODES, "")) is not None
        if row.width > 1 and names_nodes and headers.find(row.cells, wanted) is not None:
            table.skip_title(at)
            return table.head.pop(0).cells
    at = table.count_title_rows()
    if header or _stands_out(table.head[at], table.head[at + 1 :], known):
        table.skip_title(at)
        return table.head.pop(0).cells
    if at and table.usual_width() == 2 and all(" " in row.cells[0] for row in table.head[:at]):
        table.skip_title(at)
    return None


def _stands_out(top: Row, body: list[Row], known: set[str]) -> bool:
    """Say whether the first row of a table is unlike those below."""
    if top.width > 2 and all(row.width <= top.width for row in body):
        return headers.plain(top.cells[0]) in _NODES and top.cells[0] not in known and bool(body)
    if not body or top.width != 2 or any(row.width > 2 for row in body):
        return False
    return _heads_pairs(top, body, known)


def _heads_pairs(top: Row, body: list[Row], known: set[str]) -> bool:
    """Say whether a row names the two columns, of nodes and their communities, below it."""
    node, group = top.cells[:2]
    nodes, groups = zip(*(row.padded(2) for row in body), strict=True)
    if not node or (known and node not in known and known.issuperset(nodes)):
        return group not in groups or not node
    if is_number(node) or is_number(group) or group in groups or node in known:
        return False
    named = headers.plain(node) in _NODES or headers.plain(group) in _GROUPS
    return named or any(all(is_number(x or "0") for x in cells) for cells in (nodes, groups))


def _layout(table: Table, known: set[str]) -> str:
    """Lines of members name a few communities many times. Lines of groups name many nodes."""
    rows = table.head
    others = [cell for row in rows for cell in row.cells[1:] if cell]
    distinct = set(others)
    mostly_pairs = 2 * sum(row.width == 2 for row in rows) > len(rows)
    if mostly_pairs and (3 * len(distinct) <= 2 * len(rows) or (known and not known & distinct)):
        return "members"
    words_once = len(distinct) == len(others) > 0 and not any(map(is_number, others))
    if len(distinct) > len(rows) or words_once:
        return "groups"
    raise table.source.error(
        "Each line may be a community, or a node and its community. Pass format='groups' "
        "(--truth-format groups) or format='members', and put each node beside its community."
    )


def _from_columns(table: Table, names: list[str], column: str | None) -> list[tuple[str, str]]:
    body = [row for row in table.head if row.cells != names]
    names = names[: Row(0, names).width]
    for row in body:
        if row.width > len(names):
            raise table.wrong_width(row, len(names))
    rows = [Row(row.line, row.padded(len(names))) for row in body]
    if tuple(names[: len(CSV_COLUMNS)]) == CSV_COLUMNS and column is None:
        exported = (dict(zip(names, row.cells, strict=True)) for row in rows)
        chosen = (x for x in exported if x["best"].lower() == x["member"].lower() == "true")
        pairs = [(typed_text(cells["node"]), cells["community"]) for cells in chosen]
        return sorted(pairs, key=lambda pair: pair[1].zfill(10))

    group = headers.find(names, _GROUPS if column is None else [headers.plain(column)])
    if group is None and column is None and len(names) == 2:
        group = 1
    if group is None or len(names) < 2:
        raise _no_column(table.source, names)
    node = headers.find([name if at != group else "-" for at, name in enumerate(names)], _NODES)
    node = int(group == 0) if node is None else node
    _require_nodes(table, rows, node)
    return [(row.cells[node], row.cells[group]) for row in rows]


def _require_nodes(table: Table, rows: list[Row], column: int) -> None:
    for row in rows:
        if not row.cells[column]:
            raise table.source.error("The node is empty. Fill it in or drop the row.", row.line)
