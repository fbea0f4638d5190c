"""Reads adjacency matrices: as tables, and in the Matrix Market format."""

from __future__ import annotations

import io
import re
from collections.abc import Hashable
from typing import Any

import numpy as np
from scipy.sparse import coo_array, triu

from ...base.errors import GraphError
from ...data.convert import as_graph
from . import headers
from .cells import Row, Table
from .numbers import MISSING, is_number
from .parsed import ParsedEdges, require_room
from .source import Source, option, quoted


def is_matrix(table: Table) -> bool:
    """Say whether a table is an adjacency matrix, and not an edge list."""
    top, *body = table.head[table.count_title_rows() :]
    if not body or any(headers.named_ends(row.cells) for row in (top, *body[:20])):
        return False
    inner = [cell for row in body[:20] for cell in row.cells[1:]]
    if 2 * sum(is_number(cell) or cell.lower() in MISSING for cell in inner) <= len(inner):
        return False
    return _has_labels(table, top, body) or _is_number_grid(table, top, body)


def _is_square(table: Table, size: int, n_rows: int) -> bool:
    """Of a long file, only the first rows are known."""
    return n_rows == size if table.is_whole else n_rows < size


def _has_labels(table: Table, top: Row, body: list[Row]) -> bool:
    """Say whether the same labels head the columns and the rows."""
    names, firsts = top.cells[: top.width], [row.cells[0] for row in body]
    if not names or is_number(names[0]):
        return False
    shared = len(set(firsts) & set(names))
    wide = len(names) > 5 or (len(names) > 3 and 0 <= len(body) - len(names) + 1 <= 1)
    if wide and (not names[0] or 2 * shared > len(firsts) > 1):
        return True
    size = len(names) if names[0] in firsts else len(names) - 1
    return shared == len(firsts) > 1 and _is_square(table, size, len(body)) and body[-1].width > 2


def _is_number_grid(table: Table, top: Row, body: list[Row]) -> bool:
    """Say whether the rows, below any header, are a square of numbers."""
    has_header = not all(map(is_number, top.cells[: top.width]))
    grid = [row.cells[: row.width] for row in (body if has_header else [top, *body])]
    unlabelled = all(is_number(row.cells[0]) for row in body)
    if not (top.width > 2 and _is_square(table, top.width, len(grid)) and unlabelled):
        return False
    # A few weighted edges can make a small square too, but hardly a symmetric one.
    return top.width > 4 or (
        grid == [list(column) for column in zip(*grid, strict=False)]
        and len({row[at] for at, row in enumerate(grid)}) == 1
    )


def read_matrix(table: Table, header: bool | None, weighted: bool) -> ParsedEdges:
    """Read a square table. Labels may head its columns, or both its rows and its columns."""
    table.skip_title(table.count_title_rows())
    top, body = table.head[0], table.head[1:]
    if not body and table.is_whole:
        raise table.source.error("It has one row, which makes no matrix.", top.line)
    firsts = [row.cells[0] for row in body]
    if header is None:
        counts_up = top.cells == [str(at) for at in range(len(top.cells))] and top.width == len(
            body
        )
        header = counts_up or not all(map(is_number, top.cells[: top.width]))
    names = top.cells[: top.width] if header else list(map(str, range(top.width)))
    wider = bool(body) and max(row.width for row in body) > len(names)
    labelled = header and (
        wider or not names[0] or not all(map(is_number, firsts)) or len(body) == len(names) - 1
    )
    if labelled and not wider and names[0] not in firsts and names[1:]:
        names = names[1:]
    table.require_distinct(names, top.line)

    table.numbers.settle((row.line, cell) for row in table.head[header:] for cell in row.cells[1:])
    unread, entries = {name: at for at, name in enumerate(names)}, []
    for count, row in enumerate(table.rows(skip=header)):
        label = row.cells[0] if labelled else names[count] if count < len(names) else ""
        if label not in unread:
            raise table.source.error(
                f"The row {quoted(row.cells[0])} is repeated, or no column has its name. Give a "
                f"matrix one row a column, or pass {option('format', 'edges')} for an edge list.",
                row.line,
            )
        if row.width > len(names) + labelled:
            raise table.wrong_width(row, len(names) + labelled)
        own = unread.pop(label)
        if (
            len(row.cells) - labelled not in (own, own + 1)
            and len(row.cells) < len(names) + labelled
        ):
            raise table.wrong_width(row, len(names) + labelled)  # Neither full nor a triangle's.
        entries.append(_entries(table, Row(row.line, row.cells[labelled:]), own, names))
    if unread:
        name = next(iter(unread))
        raise table.source.error(f"The column {name!r} has no row. Add it, or drop the column.")

    rows, columns, values = map(np.concatenate, zip(*entries, strict=True))
    matrix = coo_array((values, (rows, columns)), shape=(len(names), len(names)))
    return _parsed(list(names), matrix, weighted, [*table.remarks, "an adjacency matrix"])


def _entries(table: Table, row: Row, own: int, names: list[str]) -> tuple[Any, Any, Any]:
    filled = {at: cell for at, cell in enumerate(row.cells) if cell not in ("", "0")}
    if filled.get(own, "").lower() in MISSING | {"x", "—", "–"}:
        filled.pop(own, None)
    table.numbers.settle((row.line, cell) for cell in filled.values())
    columns = np.array(list(filled), dtype=np.int32)
    values = np.array([table.numbers.value(cell) for cell in filled.values()])
    if (bad := ~np.isfinite(values)).any():
        at = int(columns[bad.argmax()])
        raise table.source.error(
            f"In the column {names[at]!r}, {table.numbers.fault(filled[at])}. Correct it, or write "
            "0 for no edge.",
            row.line,
        )
    return np.full(len(columns), own, dtype=np.int32), columns, values


def read_matrix_market(source: Source, weighted: bool) -> ParsedEdges:
    """Read a square matrix. Its nodes are "1", "2" and so on, as in the file."""
    from scipy.io import mminfo, mmread

    # Network Repository's files have one % where the format has two.
    data = re.sub(r"\A\s*%+MatrixMarket", "%%MatrixMarket", source.text(), count=1).encode()
    try:
        n_rows, n_columns, n_entries, _, field, _ = mminfo(io.BytesIO(data))
        require_room(source, n_rows, n_entries)
        if n_rows != n_columns or field == "complex":
            raise source.error(
                f"An adjacency matrix is square and real, but this is {n_rows:,} × {n_columns:,} "
                f"and {field}. Write the graph as an edge list."
            )
        matrix = coo_array(mmread(io.BytesIO(data), spmatrix=False))
    except GraphError:
        raise
    except (ValueError, OverflowError) as error:
        raise source.error(f"This is not valid Matrix Market. {error}") from None
    if (bad := ~np.isfinite(matrix.data)).any():
        at = bad.argmax()
        entry = f"({matrix.row[at] + 1}, {matrix.col[at] + 1})"
        raise source.error(f"Entry {entry} is {matrix.data[at]}. Use a finite number.")
    nodes: list[Hashable] = list(map(str, range(1, n_rows + 1)))
    return _parsed(nodes, matrix, weighted and field != "pattern", [])


def _parsed(nodes: list[Hashable], matrix: Any, weighted: bool, remarks: list[str]) -> ParsedEdges:
    """A symmetric matrix lists each edge twice; any other is a directed graph."""
    matrix.eliminate_zeros()
    directed = as_graph(matrix).arcs is not None
    entries = matrix if directed else triu(matrix, format="coo")
    ends = np.stack([entries.row, entries.col], axis=1).astype(np.int32)
    weights = entries.data.astype(np.float64) if weighted else None
    return ParsedEdges(nodes, ends, weights, directed, remarks=remarks)
