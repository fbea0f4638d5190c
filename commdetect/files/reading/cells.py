"""Splits delimited text, a worksheet or Parquet into rows of cells, each with its line number."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, takewhile
from typing import NamedTuple

from ...base.errors import ContentError, OptionError
from ...base.wording import option, quoted
from ...data.tabular.columns import SAMPLE_ROWS, Column
from ...data.tabular.labels import SPREADSHEET_ERRORS
from ...data.tabular.numbers import Numbers, is_number
from ..limits import MOST_CELLS_A_ROW
from .source import Block, Source

COMMENTS = "#%"
SPACE = " "
"""As a delimiter: any run of spaces and tabs."""

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACE, "comma": ",", "semicolon": ";"}
_SNIFFED = 2**16
_QUOTED = re.compile(r'"[^"]*"')
# What networkx's write_edgelist puts after the two ends.
_ATTRIBUTES = re.compile(r"(?<=[ \t,;])\{('.*)?\}$", re.MULTILINE)
# A comma that is neither a decimal mark nor part of "Doe, Jane".
_FIRM_COMMA = re.compile(r"(?<!\d),(?! )|,(?![\d ])")


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def width(self) -> int:
        """The number of cells up to the last that is not empty."""
        return len(self.cells) - sum(1 for _ in takewhile("".__eq__, reversed(self.cells)))

    def padded(self, width: int) -> list[str]:
        return self.cells[:width] + [""] * (width - len(self.cells))


class Comment(NamedTuple):
    line: int
    text: str


class Table:
    """The rows of a file. Those of its first block are at hand, to tell what it holds.

    With ``whole``, all are.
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
        self.comments: list[Comment] = []
        self.remarks: list[str] = []
        self.rest: Iterator[Block] = iter(())
        self.is_whole, self.delimiter = True, ","
        opening = source.opening()
        if opening.startswith(b"PK\x03\x04"):
            from .workbook import sheet_rows

            rows, has_fractions = sheet_rows(source, sheet, decimal)
            self.head = [r for r in rows if not self._skips(r.line, ",".join(r.cells))]
            decimal = decimal or ("." if has_fractions else None)
        elif sheet is not None:
            raise ContentError(f"This is no xlsx workbook, so it has no sheet {sheet!r}.")
        elif is_parquet(opening):
            from .parquet import read_frame

            text, decimal = read_frame(source).to_csv(index=False, lineterminator="\n"), "."
            self.head = self.split(Block(1, text))
        else:
            self._start_text(source, delimiter, whole)
        self.numbers = Numbers(decimal, point_may_group=self.delimiter == ";")
        if not self.head and self.comments:
            raise ContentError(
                f"It holds only comments. If those are data, pass {option('comments', None)}."
            )
        if not self.head:
            raise ContentError("It holds no data.")
        self.first_line, self._margin = self.head[0].line, 0
        if self.is_whole and not any(row.cells[0] for row in self.head):
            self._margin = min(sum(1 for _ in takewhile("".__eq__, x.cells)) for x in self.head)
            self.head = [Row(row.line, row.cells[self._margin :]) for row in self.head]

    def _start_text(self, source: Source, delimiter: str | None, whole: bool) -> None:
        self.rest = source.blocks()
        first = next(self.rest, Block(1, ""))
        if stated := re.match(r'"?sep=(.)"?\n', first.text):  # Excel's own hint.
            delimiter, first = delimiter or stated[1], Block(2, first.text[stated.end() :])
        self.delimiter = self._delimiter(delimiter, first.text)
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
        """Return the rows of a block, without its comments and empty lines."""
        rows: list[Row] = []
        if not block.text.strip(f" \n{self.delimiter}"):
            return rows
        start = 0  # The first line of the row being read, or 0 between rows.
        text = _ATTRIBUTES.sub(lambda found: '"' + found[0].replace('"', '""') + '"', block.text)

        def lines() -> Iterator[str]:
            nonlocal start
            for number, line in enumerate(text.split("\n")[:-1], block.first_line):
                if start or not self._skips(number, line):
                    start = start or number
                    yield (self._spaced(line) if self.delimiter == SPACE else line) + "\n"

        reader = csv.reader(lines(), delimiter=self.delimiter, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                if len(cells) > MOST_CELLS_A_ROW:
                    raise ContentError(f"A row has over {MOST_CELLS_A_ROW:,} cells.", start)
                cells = [cell.strip() for cell in cells]
                if any(cells):
                    rows.append(Row(start, cells))
                start = 0
        except csv.Error as error:
            raise ContentError(
                f'A quoted cell must end with a quote, and have any " inside doubled ({error}).',
                start,
            ) from None
        return rows

    def cells_of(self, text: str) -> list[str]:
        """Split the text of a comment as a row would be."""
        cells = text.split(None if self.delimiter == SPACE else self.delimiter)
        return [cell.strip().strip('"') for cell in cells]

    def width(self) -> int:
        """Return the number of columns that the rows of the usual length fill."""
        rows = self.head[:SAMPLE_ROWS]
        usual = commonest(len(row.cells) for row in rows)
        return max(row.width for row in rows if len(row.cells) == usual)

    def columns(
        self, top: Row | None, width: int | None = None, n_rows: int = SAMPLE_ROWS
    ) -> list[Column]:
        """Return the first rows by column, under the names in ``top``."""
        width = width or max(2, self.width() if top is None else len(top.cells))
        rows = [row.padded(width) for row in self.head[:n_rows] if not top or row[1] != top.cells]
        columns = list(zip(*rows, strict=True)) or [("",)] * width
        return [
            Column(at, top.padded(width)[at] if top else None, columns[at]) for at in range(width)
        ]

    def cell_name(self, line: int, column: int) -> str:
        """Return a cell's name in a spreadsheet, such as B5."""
        from openpyxl.utils import get_column_letter

        return f"{get_column_letter(column + self._margin + 1)}{line}"

    def wrong_width(self, row: Row, width: int) -> Exception:
        return ContentError(
            f"Expected {width} cells, but {quoted(self.delimiter.join(row.cells))} has "
            f"{row.width}. Correct the line, quote a cell that holds the delimiter "
            f"{self.delimiter!r}, or put # before a line that is not data.",
            row.line,
        )

    def _is_comment(self, line: str) -> bool:
        line = line.lstrip(" ")
        # "#,age,height" is a header whose first column is called #.
        is_marked = line.startswith(self.marks) and not line.startswith(SPREADSHEET_ERRORS)
        return is_marked and not re.match(r".[,;\t] *[^,;\s]", line)

    def _skips(self, number: int, line: str) -> bool:
        if skipped := self._is_comment(line):
            self.comments.append(Comment(number, line.strip()))
        return skipped

    def _spaced(self, line: str) -> str:
        line = line.replace("\t", " ").strip(" ")
        return line.partition(" # ")[0] if "#" in self.marks and '"' not in line else line

    def _delimiter(self, given: str | None, text: str) -> str:
        if given is None:
            bare = _QUOTED.sub("x", _ATTRIBUTES.sub("x", text)).split("\n", 2000)[:2000]
            lines = [line for line in bare if line.strip(" \t,;") and not self._is_comment(line)]
            return _likeliest_delimiter([line[:_SNIFFED] for line in lines[:200]])
        given = _DELIMITER_NAMES.get(given, given)
        if len(given) != 1 or given in '"\r\n':
            raise OptionError(f"delimiter={given!r} must be one character, or tab, or space.")
        return given


def is_parquet(opening: bytes) -> bool:
    return opening.startswith(b"PAR1\x15")  # PAR1 alone is also a gene.


def require_distinct(names: Iterable[str], line: int | None, what: str = "columns") -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ContentError(f"{count} {what} are called {name!r}. Rename them.", line)


def commonest(counts: Iterable[int]) -> int:
    """Return the most frequent count; of equals, the first."""
    return Counter(counts).most_common(1)[0][0]


def _likeliest_delimiter(lines: list[str]) -> str:
    """Choose, of the delimiters that most lines have, the one that cuts them most evenly."""

    def evenness(delimiter: str) -> int:
        cut = None if delimiter == SPACE else delimiter
        widths = Counter(len(line.split(cut)) for line in lines)
        return max((n for width, n in widths.items() if width > 1), default=0)

    found = [d for d in "\t;,|" if lines and 2 * sum(d in line for line in lines) >= len(lines)]
    if "," in found and not any(map(_FIRM_COMMA.search, lines)):
        only_weights = all(re.fullmatch(r"\s*(\S*[^\s,]\s+){2,}[-\d,.\s]+", x) for x in lines[1:])
        if {"\t", ";"} & set(found) or (only_weights and ", " not in lines[-1] and lines[1:]):
            found.remove(",")
    if "\t" in found:
        all_numbers = all(is_number(word) for line in lines[1:] for word in line.split())
        mixed = all_numbers and any(" " in line.strip() for line in lines[1:])
        gapless = not any(re.search(r"(^|\t)\t|\t$", line) for line in lines)
        if (mixed and gapless) or evenness("\t") < evenness(SPACE) == len(lines):
            return SPACE
    return max(found, key=evenness, default=SPACE)
