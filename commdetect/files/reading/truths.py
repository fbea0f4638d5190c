"""Reads known communities."""

from __future__ import annotations

import re
import warnings
from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import chain
from typing import Any

from ...base.atomic import FilePath
from ...base.errors import ContentError, OptionError, suggest
from ...base.wording import counted
from ...data.attributes import Columns, exported
from ...data.ids import NodeIndex
from ...data.tabular import names
from ...data.tabular.columns import Column, shown
from ...data.tabular.labels import NULLS, appearance, as_text, in_digits, near_twins
from ..writing import CSV_COLUMNS, label_texts, typed_text
from .attributed import chosen
from .cells import COMMENTS, Row, Table
from .graphs import ATTRIBUTED, format_of
from .h5ad import read_observations
from .headers import take_header
from .source import UTF8, log, opened

_SEXES = {"f", "m", "female", "male", "unknown"}
Pairs = Iterable[tuple[str, str]]
Groups = dict[Hashable, set[str]]


def read_truth(
    path: FilePath,
    nodes: Any = None,
    *,
    format: str | None = None,
    column: str | int | None = None,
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
        A table, as text, xlsx or Parquet, or a GML, GraphML, GEXF, node-link or h5ad file.
    nodes
        A Result or Graph, or its labels. The labels identify the column that holds the nodes, and
        restore their types: "7" in the file becomes node 7. For two-mode data, the column's name
        tells the side.
    format
        "groups" if each line lists a community, or "members" if each has a node and its community.
        By default it is inferred.
    column
        The column or node attribute that holds the communities, or the column's number from 1.
    header, delimiter, comments, encoding, sheet
        As for :func:`read_graph`.

    Returns
    -------
    list of set
        The nodes of each community.
    """
    cells = {"delimiter": delimiter, "comments": comments, "sheet": sheet}
    return list(read_groups(path, nodes, format, column, header, encoding, **cells).values())


def read_groups(
    path: FilePath,
    nodes: Any,
    format: str | None = None,
    column: str | int | None = None,
    header: bool | None = None,
    encoding: str = UTF8,
    **cells: Any,
) -> dict[Hashable, set[Hashable]]:
    """As :func:`read_truth`, with each community under its label, or else its position."""
    if format not in (None, "groups", "members"):
        raise OptionError(f"format={format!r} must be 'groups' or 'members' for a truth.")
    index = NodeIndex.of([] if nodes is None else nodes)
    named = dict(zip(label_texts(index.nodes), index.nodes, strict=True))
    known, name = {*named, *index.spellings}, None
    column = None if column is None else str(column)
    with opened(path, encoding) as source:
        if (kind := format_of(source)) in ATTRIBUTED:
            graph = ATTRIBUTED[kind](source)
            choices = list(map(str, graph.labels(graph.of_nodes(), None))), list(graph.positions)
            texts = max(choices, key=lambda texts: len(known.intersection(texts)))
            groups = _from_attribute(texts, graph.of_nodes(), column)
        elif kind == "h5ad":
            obs = read_observations(source)
            groups = _from_attribute(obs.index, exported(obs, None), column)
        else:
            table = Table(source, **cells, whole=True)
            groups, name = _from_table(table, format, column, header, known)
            named = {as_text(x): x for x in table.typed.get(name or "node", ())} | named
        if not groups:
            raise ContentError("It puts no node in a community.")
        ids = list(dict.fromkeys(chain(*groups.values())))
        own = index.own_labels([in_digits(named.get(x, x)) for x in ids], name)
    if note := near_twins(list(groups), "communities", loosely=True):
        warnings.warn(f"{source.name}: {note}", stacklevel=2)
    size = counted(len(groups), "community", "communities")
    log.info("Read %s: %s of %s.", source.name, size, counted(len(ids), "node"))
    node_of = dict(zip(ids, own, strict=True))
    return {label: {node_of[x] for x in members} for label, members in groups.items()}


def _grouped(pairs: Pairs) -> Groups:
    groups: Groups = {}
    for node, group in pairs:
        if group not in NULLS:
            groups.setdefault(appearance(group), set()).add(node)
    return groups


def _from_attribute(nodes: Iterable[str], of_nodes: Columns, column: str | None) -> Groups:
    if column is None:
        if (at := names.find(list(of_nodes), (*names.GROUPS, "value", "gt"))) is None:
            raise _no_column(suggest("", of_nodes))
        column = list(of_nodes)[at]
    values = chosen(of_nodes, "column", column, needed=True) or []
    return _grouped(zip(nodes, map(as_text, values), strict=True))


def _no_column(choices: str) -> ContentError:
    return ContentError(f"Say what holds the communities with column= (--truth-column). {choices}")


def _from_table(
    table: Table, format: str | None, column: str | None, header: bool | None, known: set[str]
) -> tuple[Groups, str | None]:
    """Return the communities, and the name of the column of their nodes."""

    def stands_out(top: Row, body: list[Row]) -> bool:
        """Whether a row has no node, above rows that each have one."""
        is_new = {cell for row in body for cell in row.cells}.isdisjoint(filter(None, top.cells))
        fits = all(row.width <= top.width for row in body) and known.isdisjoint(top.cells)
        return not top.cells[0] or (is_new and fits and _has_one_node_a_row(body, known))

    if not (format or column) and _has_a_group_a_column(table.head, known):
        titles, *body = table.head
        cells = (pair for row in body for pair in zip(row.cells, titles.cells, strict=False))
        return _grouped(pair for pair in cells if pair[0]), None
    if header is None:
        header = False if format == "groups" else _header_by_nodes(table, known)
    top = take_header(table, header, stands_out, ragged=table.width() != 2 or len(table.head) < 5)
    if format == "groups" or (top is None and not (format or column) and _has_groups(table, known)):
        return _listed_groups(table.head, known), None

    width = len(top.cells) if top else max(row.width for row in table.head)
    table.require_width(0, width)
    columns = table.columns(top, width)
    if top is not None and tuple(top.cells[: len(CSV_COLUMNS)]) == CSV_COLUMNS and column is None:
        return _grouped(_exported({str(each.name): each.cells for each in columns})), None
    nodes, held = _member_columns(columns, column, known)
    if "" in nodes.cells:
        line = table.head[nodes.cells.index("")].line
        raise ContentError("The node is empty. Fill it in or drop the row.", line)
    rows = zip(nodes.cells, *(each.cells for each in held), strict=True)
    return _grouped((node, group) for node, *groups in rows for group in groups), nodes.name


def _header_by_nodes(table: Table, known: set[str]) -> bool | None:
    """A first row that starts with a node is data, unless it is the 0,1 that pandas writes."""
    top, *body = table.head
    firsts = {row.cells[0] for row in body}
    if known and top.cells == ["0", "1"] and table.width() == 2 and len(firsts) == len(body):
        return "0" in firsts or "0" not in known
    return False if top.cells[0] in known and not table.comments else None


def _has_a_group_a_column(rows: list[Row], known: set[str]) -> bool:
    """Whether a row of names stands above nothing but nodes, each listed once."""
    top, *body = rows
    cells = [cell for row in body for cell in row.cells if cell]
    has_names = all(top.cells[: top.width]) and known.isdisjoint(top.cells)
    fits = top.width > 1 and max((row.width for row in body), default=0) == top.width
    return has_names and fits and len(known.intersection(cells)) == len(cells) > top.width


def _listed_groups(rows: list[Row], known: set[str]) -> Groups:
    """Read a community a line. Its name may come first."""
    lines = [[cell for cell in row.cells if cell] for row in rows]
    firsts = [line[0] for line in lines]
    rest = {cell for line in lines for cell in line[1:]}
    are_names = all(re.fullmatch(r"circle\d+|.+:", x) for x in firsts) or (
        2 * len(rest & known) > len(rest) and len(set(firsts)) == len(firsts) > 1
    )
    if are_names and known.isdisjoint(firsts):
        return _grouped((node, name.removesuffix(":")) for name, *nodes in lines for node in nodes)
    return dict(enumerate(map(set, lines)))


def _exported(cells: dict[str, Iterable[str]]) -> Pairs:
    """Return the members at the recommended level of a file from ``--out``."""
    rows = zip(*(cells[name] for name in ("node", "community", "best", "member")), strict=True)
    pairs = [(typed_text(x), at) for x, at, *both in rows if {*map(str.lower, both)} == {"true"}]
    return sorted(pairs, key=lambda pair: pair[1].zfill(10))


def _has_one_node_a_row(rows: list[Row], known: set[str]) -> bool:
    """Whether the graph's nodes fill most of one column, and no other more than by chance."""
    counts = Counter(at for row in rows for at, cell in enumerate(row.cells) if cell in known)
    if not counts or 2 * max(counts.values()) <= max(len(rows), 2):
        return False
    at = counts.most_common(1)[0][0]
    others = {cell for row in rows for cell in row.cells[:at] + row.cells[at + 1 :]}
    return 2 * len(others & known) <= len(rows) and len({row.width for row in rows}) <= 2


def _has_groups(table: Table, known: set[str]) -> bool:
    """Whether each line lists a community, rather than a node and its community.

    The first layout names many nodes once each, and the second repeats a few labels.
    """
    rows = [[cell for cell in row.cells if cell] for row in table.head]
    others = [cell for row in rows for cell in row[1:]]
    firsts, distinct = {row[0] for row in rows}, set(others)
    if not others and len(firsts) < len(rows):
        raise ContentError("It has one value a line. Put each node before its community.")
    mostly_pairs = 2 * sum(len(row) == 2 for row in rows) > len(rows)
    # With a third of its cells repeated, a column holds communities and not nodes.
    repeats_labels = mostly_pairs and 3 * min(len(distinct), len(firsts)) <= 2 * len(rows)
    lists_members = repeats_labels or _has_one_node_a_row(table.head, known)
    are_unique_words = len(distinct) == len(others) > 0 and not others[0].isdigit()
    lists_groups = len(distinct) > len(rows) or are_unique_words
    is_table = len({len(row) for row in rows}) == 1 and len(firsts) == len(rows) > len(distinct)
    if lists_members or lists_groups or is_table:
        return lists_groups and not lists_members
    raise ContentError(
        "Each line may be a community, or a node and its community. Pass format='groups' "
        "(--truth-format groups) or format='members'."
    )


def _member_columns(
    columns: list[Column], column: str | None, known: set[str]
) -> tuple[Column, list[Column]]:
    """Return the column of nodes, and those of their communities."""
    header = [each.name or "" for each in columns]
    at = names.find(header, names.GROUPS) if column is None else names.find_typed(header, column)
    if at is None and column is not None:
        if not (column.isdecimal() and 0 < int(column) <= len(columns)):
            raise ContentError(f"column={column!r} names no column. {shown(columns)}")
        at = int(column) - 1
    free = [each for each in columns if each.position != at and each.labels]
    if not free:
        raise ContentError(f"It needs a column of nodes beside their communities. {shown(columns)}")

    nodes = _node_column(free, known)
    if at is not None:
        return nodes, [columns[at]]
    held = [each for each in free if each is not nodes]
    if len(held) > 1 and columns[0].name is None and _are_memberships(held):
        return nodes, held
    held = [each for each in held if _may_hold_groups(each)] or held
    if len(held) != 1:
        raise _no_column(shown(columns))
    return nodes, held


def _node_column(columns: list[Column], known: set[str]) -> Column:
    """Return the column that matches most of the graph's nodes, breaking near ties by name."""
    most_labels = max(len(each.labels) for each in columns)
    is_varied = {each: 2 * len(each.labels) > most_labels for each in columns}
    counts = {each: len(known.intersection(map(appearance, each.labels))) for each in columns}
    # Community numbers also match numbered nodes, so ignore columns with few distinct values.
    counts = {x: n if is_varied[x] or 2 * n > len(known) else 0 for x, n in counts.items()}

    def evidence(each: Column) -> tuple[bool, bool, bool, int]:
        is_row_number = each.plain_name in names.ROW_NUMBERS
        is_named = each.plain_name in names.NODES or (
            each.plain_name == "label" and is_varied[each]
        )
        return is_named, is_varied[each], not is_row_number, counts[each]

    return max((x for x in columns if counts[x] >= 0.9 * max(counts.values())), key=evidence)


def _are_memberships(columns: list[Column]) -> bool:
    """Whether the columns list each node's communities: shared labels that differ within a row."""
    first, *others = columns
    if all(each.labels <= {"0", "1"} and all(each.cells) for each in columns):
        return False  # A column for each community, or two attributes.
    return all(
        (first.overlap(x) or 2 * x.cells.count("") > len(x.cells)) and not first.n_equal(x)
        for x in others
    )


def _may_hold_groups(column: Column) -> bool:
    """Rule out a second label of the nodes, and their sex."""
    is_sex = _SEXES.issuperset(map(str.lower, column.labels))
    return len(column.labels) < len(column.cells) and not is_sex
