"""Splits delimited text, a worksheet or Parquet into rows of cells, each with its line number."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, takewhile
from statistics import mode
from typing import Any, NamedTuple

from ...base.errors import ContentError
from ...base.wording import option, quoted
from ...data.tabular.columns import SAMPLE_ROWS, Column
from ...data.tabular.labels import NO_LABELS, SPREADSHEET_ERRORS
from ...data.tabular.numbers import Numbers
from ..limits import MAX_CELLS_PER_ROW
from .delimiters import SPACE, likeliest_delimiter, named_delimiter
from .source import Block, Source

COMMENTS = "#%"

_SNIFFED = 2**16
_QUOTED = re.compile(r'"[^"]*"')
_RULE = re.compile(r"[|+]? ?---[-+|,;\s]*")  # Below the header of a query's result.
# What networkx's write_edgelist puts after the two ends.
_ATTRIBUTES = re.compile(r"(?<=[ \t,;])(\{('.*)?\})[ \t]*$", re.MULTILINE)


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def width(self) -> int:
        """The number of cells up to the last that is not empty."""
        return len(self.cells) - sum(1 for _ in takewhile("".__eq__, reversed(self.cells)))

    def padded(self, width: int) -> list[str]:
        return self.cells[:width] + [""] * (width - len(self.cells))


class Table:
    """The rows of a file.

    Those of the first block are in ``head``, for inferring the layout, and the others are read on
    demand. With ``whole``, all rows are in ``head``.
    """

    def __init__(
        self,
        source: Source,
        delimiter: str | None = None,
        decimal: str | None = None,
        sheet: str | None = None,
        comments: str | None = COMMENTS,
        whole: bool = False,
    ) -> None:
        self.marks = tuple(comments or "")
        self.comments: list[Block] = []
        self.remarks: list[str] = []
        self.rest: Iterator[Block] = iter(())
        self.repeated_header: list[str] = []
        """The header's cells, if rows equal to it are to be skipped, as in concatenated files."""
        self.if_ragged = ""
        """A reader's own advice on a row of the wrong length."""
        self.is_whole, self.delimiter, self._quotes_text = True, ",", False
        self.head_blanks: tuple[str, ...] = NO_LABELS
        self.typed: Any = {}
        """The columns of a format that has types."""
        if source.opening().startswith(b"PK\x03\x04"):
            from .workbook import sheet_rows

            rows, has_fractions = sheet_rows(source, sheet, decimal)
            self.head = [r for r in rows if not self._skips(r.line, ",".join(r.cells))]
            decimal = decimal or ("." if has_fractions else None)
        elif sheet is not None:
            raise ContentError(f"This is not an xlsx workbook, so it has no sheet {sheet!r}.")
        elif source.is_parquet:
            from .parquet import read_frame

            self.typed, decimal = read_frame(source), "."
            self.head = self.split(Block(1, self.typed.to_csv(index=False, lineterminator="\n")))
        else:
            self._start_text(source, delimiter, whole)
        self.numbers = Numbers(decimal, point_may_group=self.delimiter == ";")
        if not self.head and self.comments:
            raise ContentError(
                f"It holds only comments. If those are data, pass {option('comments', None)}."
            )
        if not self.head:
            raise ContentError("It holds no data.")
        if _is_printed(self.head[0]) and _is_printed(self.head[-1]):
            raise ContentError(
                "Its rows are in brackets, as Python prints them. Write only the cells, as CSV.",
                self.head[0].line,
            )
        self.first_line, self._margin = self.head[0].line, 0
        if self.is_whole and not any(row.cells[0] for row in self.head):
            self._margin = min(sum(1 for _ in takewhile("".__eq__, x.cells)) for x in self.head)
            self.head = [Row(row.line, row.cells[self._margin :]) for row in self.head]

    def _start_text(self, source: Source, delimiter: str | None, whole: bool) -> None:
        self.rest = source.blocks()
        first = next(self.rest, Block(1, ""))
        if stated := re.match(r'"?sep=(.)"?\n', first.text):  # Excel's own hint.
            delimiter, first = delimiter or stated[1], Block(2, first.text[stated.end() :])
        if delimiter is None:
            self.delimiter = likeliest_delimiter(self._bare_lines(first.text))
        else:
            self.delimiter = named_delimiter(delimiter)
        self._quotes_text = bool(re.match(r'("[^"\n]*".)+"[^"\n]*"\n', first.text))
        self.head_blanks = self.blanks(first)
        self.head = self.split(first)
        if whole or not self.head:
            self.head = list(self.rows())
        second = next(self.rest, None)
        self.is_whole = second is None
        self.rest = self.rest if second is None else chain([second], self.rest)

    @property
    def is_spreadsheet(self) -> bool:
        return self.delimiter in ",;"

    def rows(self) -> Iterator[Row]:
        """Yield every row that is not empty. This reads the file, so it works once."""
        yield from self.head
        for block in self.rest:
            yield from self.split(block)

    def split(self, block: Block) -> list[Row]:
        """Return the rows of a block, without comments, empty lines and repeated headers."""
        rows: list[Row] = []
        if not block.text.strip(f" \n{self.delimiter}"):
            return rows
        start = 0  # The first line of the row being read, or 0 between rows.
        text = _ATTRIBUTES.sub(lambda found: '"' + found[1].replace('"', '""') + '"', block.text)

        def lines() -> Iterator[str]:
            nonlocal start
            for number, line in enumerate(text.split("\n")[:-1], block.first_line):
                if start or not self._skips(number, line):
                    start = start or number
                    yield (self._spaced(line) if self.delimiter == SPACE else line) + "\n"

        reader = csv.reader(lines(), delimiter=self.delimiter, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                if len(cells) > MAX_CELLS_PER_ROW:
                    raise ContentError(f"A row has over {MAX_CELLS_PER_ROW:,} cells.", start)
                cells = [cell.strip() for cell in cells]
                if any(cells) and cells != self.repeated_header:
                    rows.append(Row(start, cells))
                start = 0
        except csv.Error as error:
            raise ContentError(
                f'A quoted cell must end with a quote, and have any " inside doubled ({error}).',
                start,
            ) from None
        return rows

    def blanks(self, block: Block) -> tuple[str, ...]:
        """Return the texts that mean "no label". R quotes all text, so an unquoted NA is one."""
        is_na_bare = self._quotes_text and '"NA"' not in block.text
        return (*NO_LABELS, "NA") if is_na_bare else NO_LABELS

    def cells_of(self, text: str) -> list[str]:
        """Split the text of a comment as a row would be."""
        cells = text.split(None if self.delimiter == SPACE else self.delimiter)
        return [cell.strip().strip('"') for cell in cells]

    def width(self) -> int:
        """Return the number of columns that the rows of the usual length fill."""
        rows = self.head[:SAMPLE_ROWS]
        usual = mode(len(row.cells) for row in rows)
        return max(row.width for row in rows if len(row.cells) == usual)

    def columns(self, top: Row | None, width: int, n_rows: int | None = None) -> list[Column]:
        """Return the first ``n_rows`` of ``head`` as columns, named by the header ``top``."""
        names = top.padded(width) if top else [None] * width
        columns = zip(*(row.padded(width) for row in self.head[:n_rows]), strict=True)
        return [Column(at, names[at], cells) for at, cells in enumerate(columns)]

    def require_width(self, least: int, most: int, rows: list[Row] | None = None) -> None:
        """Check the widths of ``rows``, or of ``head``.

        Empty cells beyond ``most`` do not count.
        """
        for row in self.head if rows is None else rows:
            if len(row.cells) < least or (len(row.cells) > most and row.width > most):
                raise self.wrong_width(row, most)

    def cell_name(self, line: int, column: int) -> str:
        """Return a cell's name in a spreadsheet, such as B5."""
        from openpyxl.utils import get_column_letter

        return f"{get_column_letter(column + self._margin + 1)}{line}"

    def wrong_width(self, row: Row, width: int) -> Exception:
        return ContentError(
            f"Expected {width} cells, but {quoted(self.delimiter.join(row.cells))} has "
            f"{row.width}. Correct the line, quote a cell that holds the delimiter "
            f"{self.delimiter!r}, or put # before a line that is not data.{self.if_ragged}",
            row.line,
        )

    def _is_comment(self, line: str) -> bool:
        line = line.lstrip(" ")
        # "#,age,height" is a header whose first column is called #.
        is_marked = line.startswith(self.marks) and not line.startswith(SPREADSHEET_ERRORS)
        return not re.match(r".[,;\t] *[^,;\s]", line) if is_marked else bool(_RULE.fullmatch(line))

    def _skips(self, number: int, line: str) -> bool:
        if skipped := self._is_comment(line):
            self.comments.append(Block(number, line.strip()))
        return skipped

    def _spaced(self, line: str) -> str:
        line = line.replace("\t", " ").strip(" ")
        return line.partition(" # ")[0] if "#" in self.marks and '"' not in line else line

    def _bare_lines(self, text: str) -> list[str]:
        """Return the first lines of data, with quoted text and attribute dicts masked."""
        bare = _QUOTED.sub("x", _ATTRIBUTES.sub("x", text)).split("\n", 2000)[:2000]
        lines = [line for line in bare if line.strip(" \t,;") and not self._is_comment(line)]
        return [line[:_SNIFFED] for line in lines[:200]]


def _is_printed(row: Row) -> bool:
    """Whether a row's first cell opens a bracket that its last one closes, as in (1, 2)."""
    opens = re.fullmatch(r"[(\[{][^)\]}]*", row.cells[0])
    return bool(opens and re.fullmatch(r"[^(\[{]*[)\]}],?", row.cells[row.width - 1]))


def require_distinct(names: Iterable[str], line: int | None, what: str = "columns") -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ContentError(f"{count} {what} are called {name!r}. Rename them.", line)
