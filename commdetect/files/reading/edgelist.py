"""Reads edge lists, a block at a time."""

from __future__ import annotations

import ast
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...results.level import counted
from . import headers
from .cells import SPACE, Row, Table
from .labels import WIDEST, Numbering, packed
from .numbers import is_number
from .parsed import ParsedEdges, require_room
from .roles import Roles, choose_roles
from .source import Block, option, quoted

_DIRECTED = re.compile(r"\W*(directed graph|asym)\b", re.IGNORECASE)
_MOST_BLOCK_BYTES = 2**27


class Columns(NamedTuple):
    """The cells of some rows, as bytes."""

    lines: NDArray[np.int64]
    cells: dict[int, NDArray[Any]]


def read_edge_list(
    table: Table,
    header: bool | None,
    columns: str | Sequence[str] | None,
    weight: str | None,
    layer: str | None,
) -> ParsedEdges:
    names = headers.take_header(table, header)
    if not table.head:
        raise table.source.error("It has a header, but no edges.")
    roles = choose_roles(table, names, columns, weight, layer)
    kind = headers.find(names or [], ["type"])
    used = {roles.source, roles.target, roles.weight, roles.layer, kind} - {None}
    # With stated columns, a line may end before its weight.
    least = 1 + max(filter(None, used - {kind, None if columns is None else roles.weight}))

    nodes, layers, weights, n_edges = Numbering(), Numbering(), [], 0
    declared_directed = any(_DIRECTED.match(text) for _, text in table.comments)
    is_arc = []
    for part in _parts(table, roles, sorted(at for at in used if at is not None), least):
        lines, cells = _without_header(part, names, roles)
        for role in ("source", "target", "layer"):
            at = getattr(roles, role)
            if at is not None and (empty := cells[at] == b"").any():
                line = lines[empty.argmax()]
                raise table.source.error(f"The {role} is empty. Fill it in or drop the row.", line)
        nodes.add(np.stack([cells[roles.source], cells[roles.target]], axis=1).ravel())
        if roles.layer is not None:
            layers.add(cells[roles.layer])
        if roles.weight is not None:
            weights.append(_weights(table, lines, cells[roles.weight], weight))
        if kind is not None:
            is_arc.append((cells[kind] == b"Directed") | (cells[kind] == b"directed"))
        require_room(table.source, 0, n_edges := n_edges + len(lines))

    labels, ends = nodes.finish()
    parsed = ParsedEdges(
        labels, ends.reshape(-1, 2), directed=declared_directed, remarks=table.remarks
    )
    if is_arc and not declared_directed:
        parsed.directed = np.concatenate(is_arc)
    if weights and not all(np.isnan(part).all() for part in weights):
        parsed.weights = np.concatenate(weights)
    if roles.layer is not None:
        parsed.layers, parsed.layer_of = layers.finish()
    if names is None and header is None:
        _require_first_row_is_edge(table, parsed)
    _account_for_comments(table, parsed, roles)
    _account_for_columns(table, parsed, roles, names, quiet=bool(columns) or weight is None)
    return parsed


def _parts(table: Table, roles: Roles, used: list[int], least: int) -> Iterator[Columns]:
    def from_rows(rows: list[Row]) -> Columns:
        for row in rows:
            size = len(row.cells)
            if size < least or (size > roles.width and row.width > roles.width):
                raise table.wrong_width(row, roles.width)
            row.cells.extend([""] * (roles.width - size))
        lines = np.array([row.line for row in rows], dtype=np.int64)
        return Columns(lines, {at: packed(row.cells[at] for row in rows) for at in used})

    yield from_rows(table.head)
    for block in table.rest:
        yield _regular(table, block, roles.width, used) or from_rows(table.split(block))


def _regular(table: Table, block: Block, width: int, used: list[int]) -> Columns | None:
    """Let pandas split a block in which each line is a full row. Return None for any other."""
    cells = _split_by_pandas(table, block, width, used) if _is_plain(table, block) else None
    if cells is None:
        return None
    text = block.text
    padded = any(x in text and (x != table.delimiter or '"' in text) for x in " \t")
    for at in used:
        column = np.strings.strip(cells[at]) if padded else cells[at]
        lengths = np.strings.str_len(column)
        if not 0 < lengths.min() <= lengths.max() <= WIDEST:
            return None
        cells[at] = column.astype(f"S{lengths.max()}")
    return Columns(block.first_line + np.arange(len(column)), cells)


def _is_plain(table: Table, block: Block) -> bool:
    """Say whether pandas would find the same cells in a block as :meth:`Table.split`."""
    text, bounds = "\n" + block.text, "\n" + table.delimiter
    marked = [mark for mark in table.marks if mark in text]
    has_comment = any(f"{gap}{mark}" in text for mark in marked for gap in "\n \t")
    # pandas would forgive a misplaced quote, and would not trim a no-break space.
    has_misplaced_quote = '"' in text and text.count('"') != sum(
        text.count(f'{x}"') + text.count(f'"{x}') for x in bounds
    )
    has_rare_space = not text.isascii() and re.search(r"[^\S \t\n]", text)
    irregular = has_comment or "}" in text or has_misplaced_quote or has_rare_space
    return table.delimiter.isascii() and not irregular


def _split_by_pandas(
    table: Table, block: Block, width: int, used: list[int]
) -> dict[int, NDArray[Any]] | None:
    """Return the used columns as bytes, unless lines differ in width or are too long."""
    import pandas as pd

    data = block.text.encode()
    breaks = np.flatnonzero(np.frombuffer(data, dtype=np.uint8) == ord("\n"))
    longest = int(np.diff(breaks, prepend=-1).max())
    if longest * len(breaks) * width > _MOST_BLOCK_BYTES:
        return None
    try:
        frame = pd.read_csv(
            io.BytesIO(data),
            sep=r"\s+" if table.delimiter == SPACE else table.delimiter,
            header=None,
            dtype=f"S{longest}",
            na_filter=False,
            skipinitialspace=True,
            low_memory=False,
        )
    except ValueError:
        return None
    if frame.shape != (len(breaks), width):
        return None
    return {at: np.asarray(frame[at].to_numpy(), dtype=f"S{longest}") for at in used}


def _without_header(part: Columns, names: list[str] | None, roles: Roles) -> Columns:
    """Drop repeats of the header, which files that were joined end to end have."""
    if names is None or len(names) <= max(part.cells):
        return part
    if roles.weight is None and not headers.named_ends(names):
        return part  # Below the header a,b, the row a,b is an edge.
    kept = np.any([cells != names[at].encode() for at, cells in part.cells.items()], axis=0)
    if kept.all():
        return part
    return Columns(part.lines[kept], {at: cells[kept] for at, cells in part.cells.items()})


def _weights(
    table: Table, lines: NDArray[np.int64], cells: NDArray[Any], name: str | None
) -> NDArray[np.float64]:
    """Return the weights, with NaN for an empty cell."""
    numbers = table.numbers
    if cells.dtype.kind == "S":
        comma, raw = numbers.decimal == ",", cells.tobytes()
        in_doubt = b"." in raw and (comma or (numbers.point_may_group and not numbers.decimal))
        with suppress(ValueError):
            if b"_" not in raw and not in_doubt:
                plain = np.frombuffer(raw.replace(b",", b"."), cells.dtype) if comma else cells
                if np.isfinite(values := plain.astype(np.float64)).all():
                    return values

    texts = [_attribute(cell.decode(), name) for cell in cells.tolist()]
    numbers.settle(zip(lines.tolist(), texts, strict=True))
    values = np.array([numbers.value(text) for text in texts], dtype=np.float64)
    for at in np.flatnonzero(~np.isfinite(values)).tolist():
        if texts[at]:
            raise table.source.error(
                f"The weight {numbers.fault(texts[at])}. Correct it, or pass "
                f"{option('weight', None)} to ignore the weights.",
                lines[at],
            )
    return values


@lru_cache(1024)
def _attribute(cell: str, name: str | None) -> str:
    """Take the weight out of networkx's "{'weight': 2}". Leave any other cell as it is."""
    if cell.startswith("{"):
        with suppress(ValueError, SyntaxError, AttributeError, TypeError):
            return str(ast.literal_eval(re.sub(r"np\.\w+\(", "(", cell)).get(name, ""))
    return cell


def _require_first_row_is_edge(table: Table, parsed: ParsedEdges) -> None:
    """A header may be two words that never come again, or the numbers of nodes and edges."""
    first, others = table.head[0], parsed.ends[1:]
    degrees = np.bincount(others.ravel(), minlength=len(parsed.nodes))
    worded = all(re.fullmatch(r"[^\W\d_]{2}\D*", cell) for cell in first.cells[: first.width])
    stray = worded and len(others) > 2 and not degrees[parsed.ends[0]].any()
    stray = stray and (degrees == 1)[others].all(axis=1).mean() < 0.05  # Few other lone pairs.
    counts = [str(np.count_nonzero(degrees)), str(len(others))]
    if stray or (len(others) >= 10 and first.cells[:2] == counts):
        raise table.source.error(
            f"{quoted(table.delimiter.join(first.cells))} may be a header or an edge. "
            f"Pass {option('header', True)} or "
            f"{option('header', False)}.",
            first.line,
        )


def _account_for_comments(table: Table, parsed: ParsedEdges, roles: Roles) -> None:
    """Hashtags make rows that look like comments."""
    cut = None if table.delimiter == SPACE else table.delimiter
    split = ((line, text.split(cut)) for line, text in table.comments if text[1:2].isalnum())
    rows = [Row(n, x) for n, x in split if len(x) == roles.width and not headers.named_ends(x)]
    if not rows:
        return
    remedy = f"If such lines are edges, pass {option('comments', None)}"
    tagged = any(
        str(x).startswith(rows[0].cells[0][0]) for x in (*rows[0].cells[1:], *parsed.nodes)
    )
    # Spreadsheets write no comments, so one among their rows is suspect in any case.
    amid = [row for row in rows if table.delimiter in ",;" and row.line > table.first_line]
    if suspects := rows if tagged else amid:
        row = suspects[0]
        raise table.source.error(
            f"{quoted(row.cells[0])} may start a comment or be a label. {remedy}; if not, put a "
            "space after the mark.",
            row.line,
        )
    parsed.notes.append(
        f"{counted(len(rows), 'comment')} in the shape of an edge, from line {rows[0].line}, "
        f"{'was' if len(rows) == 1 else 'were'} skipped. {remedy}."
    )


def _account_for_columns(
    table: Table, parsed: ParsedEdges, roles: Roles, names: list[str] | None, quiet: bool
) -> None:
    spelt = roles.spelt().split(",")
    if names is None:
        if roles.width > 2:
            parsed.remarks.append(f"columns read as {roles.spelt()}")
        return
    pairs = list(zip(names, spelt, strict=False))
    shown = [f"{name!r} as {role}" for name, role in pairs if role not in ("-", name.lower())]
    unused = [name for name, role in pairs if role == "-" and name]
    if shown:
        parsed.remarks.append(f"took {', '.join(shown)}")
    if unused:
        parsed.remarks.append(f"did not use {', '.join(map(repr, unused))}")
    if quiet or parsed.weights is not None:
        return
    numeric = [
        names[at]
        for at in headers.possible_ends(names, ())
        if spelt[at] == "-" and is_number(table.head[0].cells[at])
    ]
    if numeric:
        parsed.notes.append(
            f"The column {numeric[0]!r} was not used. If it holds weights, pass "
            f"{option('weight', numeric[0])}."
        )
