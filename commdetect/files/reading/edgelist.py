"""Reads edge lists."""

from __future__ import annotations

import ast
import re
from contextlib import suppress
from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from ...base.errors import ContentError
from ...base.wording import counted, option, quoted
from ...data.attributes import as_columns
from ...data.edges import EdgeTable
from ...data.tabular import names
from ...data.tabular.columns import SAMPLE_ROWS, Column
from ...data.tabular.ends import MIN_EVIDENCE_LABELS
from ...data.tabular.labels import NULLS, numbered
from ...data.tabular.numbers import Numbers
from ...data.tabular.roles import EdgeOptions, Roles, Unsettled, choose_roles
from ..limits import require_room
from .attributed import use_attributes
from .blocks import Numbering, Part, among, parts
from .cells import Row, Table
from .headers import header_or_data, take_header

_WEIGHTED = "source,target,weight"
_DECLARATION = re.compile(r"%\s*(sym|asym|bip)\b|#\s*(directed) graph", re.IGNORECASE)


def read_edge_list(table: Table, header: bool | None, options: EdgeOptions) -> EdgeTable:
    options = _with_declarations(table, options)
    top = take_header(table, header)
    width = max(2, table.width() if top is None else len(top.cells))
    columns = table.columns(top, width, SAMPLE_ROWS)
    if top is None and _has_attributes(columns, options):
        roles = Roles(width, 0, 1)
        edges = _read_with_attributes(table, options)
    else:
        try:
            roles = choose_roles(columns, options)
        except Unsettled as error:
            raise ContentError(str(error), (top or table.head[0]).line) from None
        if options.columns is None and ",".join(roles.spelt()) in ("source,target", _WEIGHTED):
            table.if_ragged = (
                f" If only some lines have a weight, pass {option('columns', _WEIGHTED)}."
            )
        edges = _read_columns(table, roles, may_lack_weight=options.columns is not None)
        edges.remarks = _column_remarks(top, roles, edges)
    if top is None and header is None:
        _require_first_row_is_edge(table, edges, roles)
    _refuse_footer(table, edges)
    _account_for_comments(table, edges, roles)
    if nulls := NULLS.intersection(edges.nodes):
        edges.notes.append(f"{min(nulls)!r} is a node. If it means no answer, drop its rows.")
    edges.remarks = [*table.remarks, *edges.remarks]
    edges.end_names = top and itemgetter(roles.source, roles.target)(top.padded(roles.width))
    edges.settle(options.directed, options.bipartite)
    return edges


def _with_declarations(table: Table, options: EdgeOptions) -> EdgeOptions:
    """Follow the first comment of a KONECT or SNAP file."""
    found = _DECLARATION.match(table.comments[0].text) if table.comments else None
    if found is None:
        return options
    kind = (found[1] or "asym").lower()
    # KONECT's third column is the weight, and its fourth the time. A line may lack both.
    width = max(2, *(len(row.cells) for row in table.head))
    columns = ["source", "target", "weight", "-"][:width] if found[1] else None
    declared = {"directed": kind == "asym", "bipartite": kind == "bip", "columns": columns}
    return replace(options, **{k: v for k, v in declared.items() if getattr(options, k) is None})  # type: ignore[arg-type]


def _has_attributes(columns: list[Column], options: EdgeOptions) -> bool:
    """Whether lines are as networkx writes them: a b {'weight': 2}."""
    is_wanted = options.columns is None or "weight" in options.columns
    return is_wanted and len(columns) == 3 and columns[2].cells[0].startswith("{")


def _read_with_attributes(table: Table, options: EdgeOptions) -> EdgeTable:
    # Read the dicts as if they were layer names, so that equal ones are parsed once.
    found = _read_columns(table, Roles(3, 0, 1, layer=2))
    assert found.layer_of is not None
    records = [_attributes(str(cell)) for cell in found.layers]
    edges = EdgeTable(found.nodes, found.ends)
    use_attributes(edges, as_columns([records[at] for at in found.layer_of], {}), options)
    return edges


def _attributes(cell: str) -> dict[str, Any]:
    """Parse a dict as Python prints it. A value that is not a constant stays text."""
    try:
        parsed: Any = ast.parse(re.sub(r"np\.\w+\(", "(", cell), mode="eval").body
        pairs = zip(parsed.keys, parsed.values, strict=True)
        return {k.value: v.value if type(v) is ast.Constant else ast.unparse(v) for k, v in pairs}
    except (SyntaxError, ValueError, AttributeError, RecursionError, MemoryError):
        raise ContentError(
            f"{quoted(cell)} is not a dict of attributes. Correct it, or pass "
            f"{option('columns', 'source,target,-')} to ignore them all."
        ) from None


def _read_columns(table: Table, roles: Roles, may_lack_weight: bool = False) -> EdgeTable:
    labelled = [at for at in (roles.source, roles.target, roles.layer) if at is not None]
    used = sorted({*labelled, *(x for x in (roles.weight, roles.direction) if x is not None)})
    least = 1 + max([*labelled, 0 if may_lack_weight else roles.weight or 0])
    nodes, layers, weights, is_arc, n_edges = Numbering(), Numbering(), [], [], 0
    next_check = 0.0
    for part in parts(table, roles.width, used, least):
        lines, cells, _ = part
        for at in labelled:
            _require_labels(table, part, at, roles.spelt()[at])
        nodes.add(cells[roles.source], cells[roles.target])
        if roles.layer is not None:
            layers.add(cells[roles.layer])
        if roles.weight is not None:
            weights.append(_weights(table.numbers, lines, cells[roles.weight]))
        if roles.direction is not None:
            is_arc.append(among(cells[roles.direction], names.DIRECTED))
        n_edges += len(lines)
        if n_edges >= next_check:  # Querying free memory takes as long as splitting a block.
            require_room(0, n_edges)
            next_check = 1.05 * n_edges

    labels, ends = _merge_whole_numbers(*nodes.finish())
    edges = EdgeTable(labels, ends.reshape(-1, 2), notes=list(roles.notes))
    edges.weights = np.concatenate(weights) if weights else None
    edges.directed = np.concatenate(is_arc) if is_arc else False
    if roles.layer is not None:
        edges.layers, edges.layer_of = layers.finish()
    return edges


def _merge_whole_numbers(
    labels: list[Any], ends: NDArray[np.int32]
) -> tuple[list[Any], NDArray[np.int32]]:
    """Merge 7.0 with 7, since pandas writes an integer column that had a gap as floats."""
    has_floats = any(label.endswith(".0") for label in labels[:2])
    if has_floats and all(label.removesuffix(".0").isdecimal() for label in labels):
        whole, merged = numbered(label.removesuffix(".0") for label in labels)
        if len(labels) - len(whole) >= MIN_EVIDENCE_LABELS:
            return whole, merged[ends]
    return labels, ends


def _require_labels(table: Table, part: Part, at: int, role: str) -> None:
    if (is_blank := among(part.cells[at], part.blanks)).any():
        row = int(is_blank.argmax())
        line, found = int(part.lines[row]), part.cells[at][row].as_py() or "empty"
        raise ContentError(
            f"In cell {table.cell_name(line, at)}, the {role} is {found}. Correct it or drop "
            "the row.",
            line,
        )


def _weights(numbers: Numbers, lines: NDArray[np.int64], cells: pa.Array) -> NDArray[Any]:
    """Return the weights, with NaN for an empty cell."""
    has_comma = numbers.decimal == ","
    point_is_in_doubt = has_comma or (numbers.point_may_group and not numbers.decimal)
    if not (point_is_in_doubt and compute.match_substring(cells, ".").true_count):
        plain = compute.replace_substring(cells, ",", ".") if has_comma else cells
        with suppress(pa.ArrowInvalid):
            if np.isfinite(values := np.from_dlpack(plain.cast(pa.float64()))).all():
                return values
    return numbers.weights(lines.tolist(), cells.to_pylist())


def _require_first_row_is_edge(table: Table, edges: EdgeTable, roles: Roles) -> None:
    """Refuse a first row that may be a header: two words that never recur, or two counts."""
    first, others = table.head[0], edges.ends[1:]
    ends = [first.cells[roles.source], first.cells[roles.target]]
    worded = all(
        re.fullmatch(r"(?=.*[^\W\d_]{2})\D*[12]?", cell) for cell in first.cells[: first.width]
    )
    if not worded and str(len(others)) not in first.cells:
        return
    degrees = np.bincount(others.ravel(), minlength=len(edges.nodes))
    stray = worded and len(others) > 2 and not degrees[edges.ends[0]].any()
    # Isolated pairs are otherwise rare.
    stray = stray and (degrees == 1)[others].all(axis=1).mean() < 0.05
    counts = str(np.count_nonzero(degrees)), str(len(others))
    are_counts = len(others) >= 10 and counts in (tuple(ends), (ends[0], first.cells[-1]))
    if stray or are_counts:
        raise header_or_data(table, first)


def _refuse_footer(table: Table, edges: EdgeTable) -> None:
    """Refuse a remark below a spreadsheet's rows, which would be read as an edge."""
    rows = table.head
    if not (table.is_whole and table.is_spreadsheet and len(rows) > 2) or table.comments:
        return
    n_lines = 1 + "".join(rows[-2].cells).count("\n")
    is_set_apart = rows[-1].line > rows[-2].line + n_lines and rows[1].line == rows[0].line + 1
    if is_set_apart and not np.isin(edges.ends[-1], edges.ends[:-1]).any():
        raise ContentError(
            f"{quoted(table.delimiter.join(rows[-1].cells))} stands apart below the table. Remove "
            "it if it is a remark, and the empty rows above it if it is an edge.",
            rows[-1].line,
        )


def _account_for_comments(table: Table, edges: EdgeTable, roles: Roles) -> None:
    """Refuse or note comments that look like edges, since labels such as hashtags start with #."""
    split = (
        Row(line, table.cells_of(text)) for line, text in table.comments if text[1:2].isalnum()
    )
    rows = [row for row in split if row.width == roles.width and not names.names_ends(row.cells)]
    if not rows:
        return
    remedy = f"If such lines are edges, pass {option('comments', None)}"
    mark = rows[0].cells[0][0]
    tagged = any(str(label).startswith(mark) for label in (*rows[0].cells[1:], *edges.nodes))
    # Spreadsheets write no comments, so one among their rows is suspect in any case.
    amid = [row for row in rows if table.is_spreadsheet and row.line > table.first_line]
    if suspects := rows if tagged else amid:
        raise ContentError(
            f"{quoted(suspects[0].cells[0])} may start a comment or be a label. {remedy}; if not, "
            "put a space after the mark.",
            suspects[0].line,
        )
    edges.notes.append(
        f"{counted(len(rows), 'comment')} in the shape of an edge, from line {rows[0].line}, "
        f"{'was' if len(rows) == 1 else 'were'} skipped. {remedy}."
    )


def _column_remarks(top: Row | None, roles: Roles, edges: EdgeTable) -> list[str]:
    if top is None or names.are_positions(top.cells):
        return [f"columns read as {','.join(roles.spelt())}"] if roles.width > 2 else []
    pairs = list(zip(top.cells, roles.spelt(), strict=False))
    if roles.direction is not None and np.any(edges.directed):
        pairs[roles.direction] = pairs[roles.direction][0], "direction"
    taken = [f"{name!r} as {role}" for name, role in pairs if role not in ("-", name.lower())]
    unused = [repr(name) for name, role in pairs if role == "-" and name]
    found = {"took": taken, "did not use": unused}
    return [f"{verb} {', '.join(listed)}" for verb, listed in found.items() if listed]
