"""Splits delimited text or a worksheet into rows of cells, each with its line number."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, takewhile
from typing import NamedTuple

from ...base.errors import OptionError
from .numbers import Numbers, is_number
from .source import Block, Source, option, quoted

COMMENTS = "#%"
SPACE = " "
"""As a delimiter: any run of spaces and tabs."""
MOST_TITLE_ROWS = 20

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACE, "comma": ",", "semicolon": ";"}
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


class Table:
    """The rows of a file. Those of its first block are at hand, to tell what it holds."""

    def __init__(
        self,
        source: Source,
        delimiter: str | None = None,
        decimal: str | None = None,
        sheet: str | None = None,
        comments: str | None = COMMENTS,
    ) -> None:
        self.source, self.marks = source, tuple(comments or "")
        self.comments: list[tuple[int, str]] = []
        self.remarks: list[str] = []
        self.rest: Iterator[Block] = iter(())
        if source.opening().startswith(b"PK\x03\x04"):
            from .workbook import sheet_rows

            self.delimiter, rows = "\t", sheet_rows(source, sheet)
            self.head = [r for r in rows if r.width and not self._skips(r.line, "\t".join(r.cells))]
            self.is_whole = True
            if any("." in cell and is_number(cell) for row in self.head for cell in row.cells):
                decimal = "."  # As a numeric cell has it, whatever the sheet shows.
        elif sheet is not None:
            raise source.error(f"This is no xlsx workbook, so it has no sheet {sheet!r}.")
        else:
            self.rest = source.blocks()
            first = next(self.rest, Block(1, ""))
            if stated := re.match(r'"?sep=(.)"?\n', first.text):  # Excel's own hint.
                delimiter, first = delimiter or stated[1], Block(2, first.text[stated.end() :])
            self.delimiter = self._delimiter(delimiter, first.text)
            self.head = self.split(first)
            self.is_whole = self._is_exhausted()
        self.numbers = Numbers(source, decimal, point_may_group=self.delimiter == ";")
        if not self.head:
            if not self.comments:
                raise source.error("It holds no data.")
            raise source.error(
                f"It holds only comments. If those are data, pass {option('comments', None)}."
            )
        self.first_line = self.head[0].line
        while self.is_whole and not any(row.cells[0] for row in self.head):
            self.head = [Row(row.line, row.cells[1:]) for row in self.head]

    def rows(self, skip: int = 0) -> Iterator[Row]:
        """Yield every row that is not empty. This reads the file, so it works once."""
        yield from self.head[skip:]
        for block in self.rest:
            yield from self.split(block)

    def split(self, block: Block) -> list[Row]:
        """Return the rows of a block, without its comments and empty lines."""
        rows: list[Row] = []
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
                cells = [cell.strip() for cell in cells]
                if any(cells):
                    rows.append(Row(start, cells))
                start = 0
        except csv.Error as error:
            raise self.source.error(
                f'A quoted cell must end with a quote, and have any " inside doubled ({error}).',
                start,
            ) from None
        return rows

    def usual_width(self) -> int:
        return commonest(row.width for row in self.head[:1000])

    def count_title_rows(self) -> int:
        """Count the leading rows of text that fill far fewer cells than the table below."""
        width = max(row.width for row in self.head[-50:])

        def is_title(row: Row) -> bool:
            filled = [cell for cell in row.cells if cell]
            sparse = row.width == 1 < width or len(filled) <= min(width / 2, width - 2)
            return sparse and not is_number(filled[0])

        return sum(1 for _ in takewhile(is_title, self.head[:-1][:MOST_TITLE_ROWS]))

    def skip_title(self, count: int) -> None:
        if count:
            title = quoted(" ".join(self.head[0].cells).strip())
            self.remarks.append(f"skipped the title {title} above line {self.head[count].line}")
            del self.head[:count]

    def require_distinct(self, names: Iterable[str], line: int) -> None:
        for name, count in Counter(names).items():
            if count > 1:
                raise self.source.error(f"{count} columns are called {name!r}. Rename them.", line)

    def wrong_width(self, row: Row, width: int) -> Exception:
        return self.source.error(
            f"Expected {width} cells, but {quoted(self.delimiter.join(row.cells))} has "
            f"{row.width}. Correct the line, quote a cell that holds the delimiter "
            f"{self.delimiter!r}, or put # before a line that is not data.",
            row.line,
        )

    def _is_exhausted(self) -> bool:
        second = next(self.rest, None)
        self.rest = self.rest if second is None else chain([second], self.rest)
        return second is None

    def _is_comment(self, line: str) -> bool:
        line = line.lstrip(" ")
        # "#,age,height" is a header whose first column is called #.
        return line.startswith(self.marks) and not re.match(r".[,;\t] *[^,;\s]", line)

    def _skips(self, number: int, line: str) -> bool:
        if skipped := self._is_comment(line):
            self.comments.append((number, line.strip()))
        return skipped

    def _spaced(self, line: str) -> str:
        line = line.replace("\t", " ").strip(" ")
        return line.partition(" # ")[0] if "#" in self.marks and '"' not in line else line

    def _delimiter(self, given: str | None, text: str) -> str:
        if given is None:
            bare = _QUOTED.sub("x", _ATTRIBUTES.sub("x", text)).split("\n", 2000)[:2000]
            lines = [line for line in bare if line.strip(" \t,;") and not self._is_comment(line)]
            return _likeliest_delimiter(lines[:200])
        given = _DELIMITER_NAMES.get(given, given)
        if len(given) != 1 or given in '"\r\n':
            raise OptionError(f"delimiter={given!r} must be one character, or tab, or space.")
        return given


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
