"""Reads adjacency matrices from tables."""

from __future__ import annotations

import re
from collections.abc import Iterator
from statistics import fmean
from typing import Any

import numpy as np
from scipy.sparse import coo_array, triu

from ...base.errors import ContentError
from ...base.wording import option, quoted
from ...data.bipartite import both_sides
from ...data.convert import one_graph
from ...data.edges import EdgeTable
from ...data.tabular import names
from ...data.tabular.labels import appearance
from ...data.tabular.numbers import MISSING, is_number
from .cells import Row, Table, require_distinct
from .headers import count_titles, take_header

_WIDEST_EDGE_LIST = 4
"""Source, target, weight and time. More columns of numbers without such names are a matrix."""


def is_matrix(table: Table) -> bool:
    """Whether a table is a matrix, and not an edge list."""
    top, *body = table.head[count_titles(table) :]
    inner = [cell for row in body[:20] for cell in row.cells[1:]]
    numeric_share = fmean([is_number(x) or x.lower() in MISSING for x in inner] or [0])
    if numeric_share <= 0.5:
        return False
    cells, firsts = top.cells[: top.width], [row.cells[0] for row in body]
    has_header = _labels_columns(top, body)
    is_numbered_square = has_header and cells[0].isdecimal() and len(body[-1].cells) == len(cells)
    has_row_labels = has_header and len(set(firsts)) == len(firsts) and not is_numbered_square
    labels_match = len(firsts) > 1 and set(map(_key, cells)).issuperset(map(_key, firsts))
    if has_row_labels and labels_match and any(row.width > 2 for row in body):
        return True
    # node1 and node2 name the ends of edges, unless node3 and the rest follow.
    n_stems = len({cell.rstrip("0123456789") for cell in cells[1:]})
    are_numbered = n_stems == 1 and len(cells) > (2 if cells[0] else 3)
    names_ends = not are_numbered and any(pair.is_explicit for pair in names.pairs(cells))
    is_labelled = has_row_labels and (not cells[0] or not any(map(is_number, firsts)))
    is_wide = len(cells) > _WIDEST_EDGE_LIST or len(cells) == len(body) + 1 == _WIDEST_EDGE_LIST
    # A column of text in a wide edge list fills over a tenth of the cells, and stray marks do not.
    is_pivot_table = is_labelled and is_wide and numeric_share > 0.9
    grid = [row.cells[: row.width] for row in (body if has_header else [top, *body])]
    return not names_ends and (
        is_pivot_table or _is_number_square(grid, len(cells), table.is_whole)
    )


def _is_number_square(grid: list[list[str]], size: int, is_whole: bool) -> bool:
    """Whether the rows form a square of numbers. For a long file, only the first rows are known."""
    is_square = len(grid) == size if is_whole else len(grid) < size
    if not (size > 2 and is_square and all(is_number(row[0]) for row in grid)):
        return False
    # A few weighted edges can make a small square too, but hardly a symmetric one.
    return size > _WIDEST_EDGE_LIST or (
        grid == [list(column) for column in zip(*grid, strict=False)]
        and len({row[at] for at, row in enumerate(grid)}) == 1
    )


def _key(label: str) -> str:
    """Normalize a label to match it with its column, which R writes as Ana.Ruiz, X7 or V7."""
    return re.sub(r"^[XV](?=\d)|[\W_]", "", appearance(label)).casefold()


def read_matrix(table: Table, header: bool | None, weighted: bool, two_modes: bool) -> EdgeTable:
    """Read a table of weights. Labels may head its columns, or both its rows and its columns."""
    top = take_header(table, header, _labels_columns)
    firsts, width = [row.cells[0] for row in table.head], max(row.width for row in table.head)
    columns = list(map(str, range(width))) if top is None else top.cells
    is_square = len(firsts) == len(columns) - 1 and not two_modes
    is_labelled = top is not None and (
        not columns[0] or is_square or width > len(columns) or not all(map(is_number, firsts))
    )
    if is_labelled and width <= len(columns) and (two_modes or columns[0] not in firsts):
        columns = columns[1:]
    require_distinct(columns, (top or table.head[0]).line)

    table.numbers.settle((row.line, cell) for row in table.head for cell in row.cells[1:])
    placed = enumerate(table.rows()) if two_modes else _by_column(table, columns, is_labelled)
    labels, entries = {}, []
    n_label_cells = 1 if is_labelled else 0
    for own, row in placed:
        labels[own] = row.cells[0] if is_labelled else str(own) if two_modes else columns[own]
        cells = row.cells[n_label_cells:]
        is_whole = len(cells) >= len(columns) or (len(cells) - own in (0, 1) and not two_modes)
        # Rows of a triangular matrix may be short.
        if row.width > len(columns) + n_label_cells or not is_whole:
            raise table.wrong_width(row, len(columns) + n_label_cells)
        if not two_modes and cells[own : own + 1] and not is_number(cells[own]):
            cells[own] = ""  # People mark the diagonal with -, x or NA.
        entries.append(_entries(table, Row(row.line, cells), own, columns))

    values, *ends = map(np.concatenate, zip(*entries, strict=True))
    matrix = coo_array((values, tuple(ends)), shape=(len(labels), len(columns)))
    rows = [labels[at] for at in range(len(labels))]
    require_distinct(rows, None, "rows")
    if _has_margins(matrix, rows[-1]):
        raise ContentError(f"{quoted(rows[-1])} sums up the other rows. Remove the totals.")
    edges = matrix_edges(matrix, rows, columns if two_modes else None, weighted)
    edges.remarks = [*table.remarks, "a two-mode matrix" if two_modes else "an adjacency matrix"]
    return edges


def _labels_columns(top: Row, body: list[Row]) -> bool:
    cells = top.cells[: top.width]
    if not all(map(is_number, cells)):
        return True
    counts_up = any(cells == list(map(str, range(x, x + len(cells)))) for x in (0, 1))
    widths = {len(row.cells) for row in body}
    return len(cells) == len(body) and (
        widths == {len(cells) + 1} or (counts_up and widths == {len(cells)})
    )


def _has_margins(matrix: coo_array, last_row: str) -> bool:
    """Whether the last row is the totals of a pivot table."""

    def ends_in_sums(table: Any) -> bool:
        last = table.tocsr()[[-1]].toarray()[0]
        return table.shape[0] > 2 and last[-1] != 0 and np.allclose(table.sum(axis=0), 2 * last)

    return ends_in_sums(matrix) and (
        ends_in_sums(matrix.T) or bool(names.TOTAL.fullmatch(last_row))
    )


def _by_column(table: Table, columns: list[str], is_labelled: bool) -> Iterator[tuple[int, Row]]:
    """Yield each row with the position of the column that has its label."""
    key = _key if len(set(map(_key, columns))) == len(columns) else appearance
    unread = {key(name): at for at, name in enumerate(columns)}
    choices = (
        f"If rows and columns are two kinds of node, pass {option('bipartite', True)}; if each "
        f"row is an edge, {option('format', 'edges')}."
    )
    for count, row in enumerate(table.rows()):
        label = row.cells[0] if is_labelled or count >= len(columns) else columns[count]
        if key(label) not in unread or count >= len(columns):
            above = f" In its place stands {quoted(columns[count])}." if columns[count:] else ""
            raise ContentError(
                f"The row {quoted(label)} has no column of its own.{above} Spell a node alike in "
                f"both. {choices}",
                row.line,
            )
        yield unread.pop(key(label)), row
    if unread:
        name = columns[min(unread.values())]
        raise ContentError(f"The column {name!r} has no row. Add it, or drop the column. {choices}")


def _entries(table: Table, row: Row, own: int, columns: list[str]) -> tuple[Any, Any, Any]:
    filled = {at: cell for at, cell in enumerate(row.cells) if cell not in ("", "0")}
    table.numbers.settle((row.line, cell) for cell in filled.values())
    targets = np.array(list(filled), dtype=np.int32)
    values = np.array([table.numbers.value(cell) for cell in filled.values()])
    if (bad := ~np.isfinite(values)).any():
        at = int(targets[bad.argmax()])
        raise ContentError(
            f"In the column {columns[at]!r}, {table.numbers.fault(filled[at])}. Correct it, or "
            "write 0 for no edge.",
            row.line,
        )
    return values, np.full(len(targets), own, dtype=np.int32), targets


def matrix_edges(
    matrix: coo_array, rows: list[str], columns: list[str] | None, weighted: bool
) -> EdgeTable:
    """Return a matrix's edges: two-mode with ``columns``, else directed unless it is symmetric."""
    matrix.eliminate_zeros()
    graph = one_graph(matrix) if columns is None else None
    directed = graph is not None and graph.arcs is not None
    entries = matrix if directed or columns is not None else triu(matrix, format="coo")
    ends = np.stack([entries.row, entries.col], axis=1).astype(np.int32)
    weights = entries.data.astype(np.float64) if weighted else None
    edges = EdgeTable(list(rows), ends, weights, directed)
    edges.notes += graph.notes if graph is not None and not directed else ()
    if columns is not None:
        ends[:, 1] += len(rows)
        edges.nodes = both_sides(rows, columns, "column")
        edges.sides = np.arange(len(edges.nodes)) >= len(rows)
    return edges
