"""Reads the Matrix Market format."""

from __future__ import annotations

import io
import re

import numpy as np
from scipy.sparse import coo_array

from ...base.errors import ContentError, GraphError
from ...base.wording import option, quoted
from ...data.edges import EdgeTable
from ..limits import require_room
from .matrix import matrix_edges
from .source import Source

_WHOLE = b"0123456789+- \t\n"


def read_matrix_market(source: Source, weighted: bool, two_modes: bool) -> EdgeTable:
    """Nodes are "1", "2" and so on, as in the file. A rectangular matrix has two sides."""
    from scipy.io import mminfo, mmread

    # Network Repository's files have one % where the format has two.
    text = re.sub(r"(?i)\A\s*%+MatrixMarket", "%%MatrixMarket", source.text(), count=1)
    start = re.match(r"(?:[ \t]*(?:%.*)?\n)*+", text).end()  # type: ignore[union-attr]
    head, body = text[:start].encode(), text[start:].encode()
    body = body.translate(bytes.maketrans(b"dD", b"ee"))  # Fortran's exponents.
    try:
        n_rows, n_columns, n_entries, layout, field, symmetry = mminfo(
            io.BytesIO(head + body[:1000])
        )
        if symmetry != "general" and n_rows != n_columns:
            raise ValueError(f"A {symmetry} matrix must be square.")
        two_modes = two_modes or n_rows != n_columns
        require_room(n_rows + n_columns if two_modes else n_rows, n_entries)
        _require_numbers(body, layout, field, head.count(b"\n") + 1)
        matrix = coo_array(mmread(io.BytesIO(head + body.replace(b"+", b"")), spmatrix=False))
    except GraphError:
        raise
    except (ValueError, OverflowError) as error:
        raise ContentError(f"This is not valid Matrix Market. {error}") from None
    if (bad := ~np.isfinite(matrix.data)).any():
        at = bad.argmax()
        entry = f"({matrix.row[at] + 1}, {matrix.col[at] + 1})"
        raise ContentError(f"Entry {entry} is {matrix.data[at]}. Use a finite number.")
    if symmetry == "skew-symmetric" and weighted and not two_modes:
        raise ContentError(
            "It is skew-symmetric, so the two directions of each edge cancel out. Pass "
            f"{option('weight', None)} to use its pattern."
        )
    rows = list(map(str, range(1, n_rows + 1)))
    columns = list(map(str, range(1, n_columns + 1))) if two_modes else None
    return matrix_edges(matrix, rows, columns, weighted and field != "pattern")


def _require_numbers(body: bytes, layout: str, field: str, first_line: int) -> None:
    """scipy reads as much of a line as fits the header, so that 2.7 would pass for an integer 2."""
    if field == "complex":
        raise ContentError("Its entries are complex, but weights are real numbers.")
    strays = body.translate(None, _WHOLE if field in ("integer", "pattern") else _WHOLE + b".eE")
    n_words = 1 if layout == "array" else 2 if field == "pattern" else 3
    extra = re.search(rb"\n[ \t]*(?:\S+[ \t]+){%d}\S" % n_words, body[:1000])
    extra = extra or re.search(rb"-(?<=[\d.]-)", body) or re.search(rb"\+(?<=[\d.]\+)", body)
    if strays or extra:
        at = extra.end() - 1 if extra else body.index(strays[:1])
        line = body[body.rfind(b"\n", 0, at) + 1 : body.index(b"\n", at)].decode()
        raise ContentError(
            f"{quoted(line)} is not an entry of the type {field!r}, which the first line "
            "declares. Correct the entry or the first line.",
            first_line + body.count(b"\n", 0, at),
        )
