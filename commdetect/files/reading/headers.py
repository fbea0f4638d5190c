"""Finds the title and the header of a table, whatever the table holds."""

from __future__ import annotations

import re
from collections.abc import Callable
from statistics import mode

from ...base.errors import ContentError
from ...base.wording import option, quoted
from ...data.tabular import names
from ...data.tabular.ends import MIN_EVIDENCE_LABELS
from ...data.tabular.numbers import MISSING, is_number
from .cells import Row, Table
from .delimiters import SPACE

MAX_TITLE_ROWS = 20
_ROWS_COMPARED = 1000
_ROLE_WORDS = {*names.WEIGHTS, *names.LAYERS, *names.TIMES, *names.GROUPS}
_NODE_WORDS = {*names.NODES, "character", "author", "gene", "protein", "friend"}

Fallback = Callable[[Row, list[Row]], bool]
"""Decides whether a first row is a header, in cases that :func:`is_header` rejects."""


def take_header(
    table: Table, header: bool | None, fallback: Fallback | None = None, *, ragged: bool = False
) -> Row | None:
    """Remove any title and header from the table, and return the header.

    The header has a name for each column, except trailing empty ones. If rows may be ``ragged``, a
    leading row of a different length counts as a title only if a header follows.
    """
    if header is False:
        return None
    n_titles = count_titles(table)
    top, *body = table.head[n_titles:][: _ROWS_COMPARED + 1]
    if not is_header(top, body):
        if commented := _commented_header(table, [top, *body]):
            _skip_title(table, n_titles)
            return commented
        if not (header or (fallback and fallback(top, body))):
            # Without a header, a row with a single word is more likely a typo than a title.
            titles = (" ".join(row.cells).strip() for row in table.head[:n_titles])
            if not ragged and _is_regular(body) and all(" " in title for title in titles):
                _skip_title(table, n_titles)
            return None
    _skip_title(table, n_titles)
    del table.head[0]
    _drop_copies(table, top)
    if not table.head:
        raise ContentError("It has a header, but no rows.")
    cells = top.cells[: max(row.width for row in (top, *body))]
    return Row(top.line, ["", *cells] if _lacks_corner(top, body) else cells)


def _drop_copies(table: Table, top: Row) -> None:
    """Drop repeats of the header, unless its names are also labels: then the row a,b is an edge."""
    below = {
        cell for row in table.head[:_ROWS_COMPARED] if row.cells != top.cells for cell in row.cells
    }
    if any(cell and cell not in below and not is_number(cell) for cell in top.cells):
        table.head = [row for row in table.head if row.cells != top.cells]
        table.repeated_header = top.cells


def header_or_data(table: Table, row: Row) -> ContentError:
    return ContentError(
        f"{quoted(table.delimiter.join(row.cells))} may be a header or data. Pass "
        f"{option('header', True)} or {option('header', False)}.",
        row.line,
    )


def is_header(top: Row, body: list[Row]) -> bool:
    """Whether a row names the columns below it: by its words, or by being unlike them."""
    cells = top.cells[: top.width]
    if len(cells) < 2:
        return False
    body = [row for row in body if row.cells != top.cells]  # Joined files repeat their header.
    if names.names_ends(cells) or _lacks_corner(top, body):
        return True
    if body and names.are_positions(cells):
        return not cells[0] or not _are_numbers(body, 0, 1) or _are_fractions(body, len(cells) - 1)
    has_value = any(is_number(cell) or cell.lower() in MISSING for cell in cells if cell)
    return bool(body) and not has_value and _is_unlike(cells, body)


def _is_unlike(words: list[str], body: list[Row]) -> bool:
    below = {cell for row in body for cell in row.cells}
    fresh = [word for word in words if word and word not in below]
    over_numbers = [x for at, x in enumerate(words) if x and _are_numbers(body, at)]
    names_a_role = any(names.plain(word) in _ROLE_WORDS for word in over_numbers)
    has_a_label = any(word in below and word not in over_numbers for word in words if word)
    # Two unseen words may be an isolated edge, but not three above two columns that repeat labels.
    heads_labels = len(words) > 2 and sum(_repeats(body, at) for at in range(len(words))) > 1
    stands_out = bool(over_numbers) or not words[0] or (heads_labels and _is_regular(body))
    are_names = not has_a_label and (stands_out or _are_names(fresh, below))
    return bool(fresh) and (names_a_role or are_names)


def _are_numbers(body: list[Row], *columns: int) -> bool:
    cells = {row.cells[at] for row in body for at in columns if at < len(row.cells)}
    filled = [cell for cell in cells if cell.lower() not in MISSING]
    return bool(filled) and all(map(is_number, filled))


def _are_fractions(body: list[Row], at: int) -> bool:
    """Whether a column has many values and no integer, so that an integer above it is a name."""
    cells = {row.cells[at] for row in body if at < len(row.cells)}
    return len(cells) >= MIN_EVIDENCE_LABELS and not any(map(str.isdecimal, cells))


def _repeats(body: list[Row], column: int) -> bool:
    cells = [row.cells[column] for row in body if column < row.width]
    return 2 * len(set(cells)) < len(cells)


def _are_names(cells: list[str], below: set[str]) -> bool:
    """Whether cells look like column names, as gene1 and gene2 do unless gene3 is below them."""
    if not set(map(_form, cells)).isdisjoint(map(_form, below)):
        return False
    if any(pair.stem in ((), ("v",), ("x",)) for pair in names.pairs(cells)):  # R's V1 and V2.
        return True
    plains = set(map(names.plain, cells))
    stems = {re.sub(r"s?[12ab]?$", "", plain) for plain in plains}
    return bool(stems & _NODE_WORDS or plains & (_ROLE_WORDS | _NODE_WORDS))


def _form(cell: str) -> str:
    """Return what "Team A" has in common with "Team C", and "n1" with "n20"."""
    return re.sub(r"\d+", "0", re.sub(r"\b[a-z]\b", "a", cell.lower()))


def _lacks_corner(top: Row, body: list[Row]) -> bool:
    """Whether the header is one cell short, as when R's write.table writes row names."""
    firsts = [row.cells[0] for row in body]
    if len(set(firsts)) < max(len(body), 2) or {len(x.cells) for x in body} != {len(top.cells) + 1}:
        return False
    if firsts[:2] == top.cells[:2]:
        return True
    has_rows = firsts[:2] == ["1", "2"] or (len(top.cells) > 2 and _are_numbers(body, -1))
    return has_rows and any(row.cells[-1] for row in body) and not any(map(is_number, top.cells))


def _is_regular(rows: list[Row]) -> bool:
    return len({row.width for row in rows}) <= 1


def count_titles(table: Table) -> int:
    """Count the leading rows of text that are not part of the table below."""
    rows = table.head[: _ROWS_COMPARED + 1]
    width, usual = max(row.width for row in rows[-50:]), mode(row.width for row in rows[-50:])
    for at, row in enumerate(rows[: min(MAX_TITLE_ROWS, len(rows) - 1)]):
        filled, body = [cell for cell in row.cells if cell], rows[at + 1 :]
        if is_number(filled[0]) or names.names_ends(row.cells) or _lacks_corner(row, body):
            return at
        is_sparse = row.width == 1 < width or len(filled) <= min(width / 2, width - 2)
        # Spaces cut a sentence into cells.
        is_sentence = table.delimiter == SPACE and not is_number(filled[-1])
        is_misfit = is_sentence and row.width != usual and _is_regular(body[1:])
        is_above_ends = any(names.names_ends(other.cells) for other in body[:MAX_TITLE_ROWS])
        is_foreign = all(set(filled[:2]).isdisjoint(other.cells) for other in body)
        if not (is_sparse or (is_foreign and (is_misfit or is_above_ends))):
            return at
    return min(MAX_TITLE_ROWS, len(rows) - 1)


def _skip_title(table: Table, count: int) -> None:
    if count:
        title = quoted(" ".join(table.head[0].cells).strip())
        table.remarks.append(f"skipped the title {title} above line {table.head[count].line}")
        del table.head[:count]


def _commented_header(table: Table, body: list[Row]) -> Row | None:
    """Take a line such as "# source target time" from the comments above the rows."""
    above = [comment for comment in table.comments if comment.first_line < body[0].line]
    for comment in reversed(above[-MAX_TITLE_ROWS:]):
        row = Row(comment.first_line, table.cells_of(comment.text.lstrip("".join(table.marks))))
        fits = row.width == max(other.width for other in body) or row.width == table.width()
        # A sentence may have as many words as the table has columns, so require known column names.
        n_known = sum(names.plain(cell) in _ROLE_WORDS | _NODE_WORDS for cell in row.cells)
        is_prose = table.delimiter == SPACE and 2 * n_known <= row.width
        if fits and (any(names.pairs(row.cells)) or not is_prose) and is_header(row, body):
            table.comments.remove(comment)
            return row
    return None
