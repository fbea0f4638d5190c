"""Infers the delimiter of a text table."""

from __future__ import annotations

import re
from collections import Counter

from ...base.errors import OptionError
from ...data.tabular.numbers import is_number

SPACE = " "
"""As a delimiter: any run of spaces and tabs."""

_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACE, "comma": ",", "semicolon": ";"}
# A comma that can only be a delimiter: not a decimal mark, and not as in "Doe, Jane".
_FIRM_COMMA = re.compile(r"(?<!\d),(?! )|,(?![\d ])")
_ENDS_AND_NUMBERS = re.compile(r"\s*(\S*[^\s,]\s+){2,}[-\d,.\s]+")


def named_delimiter(given: str) -> str:
    delimiter = _NAMES.get(given, given)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise OptionError(f"delimiter={given!r} must be one character, or tab, or space.")
    return delimiter


def likeliest_delimiter(lines: list[str]) -> str:
    """Choose, of the delimiters that most lines have, the one that cuts them most evenly."""
    found = [d for d in "\t;,|" if lines and 2 * sum(d in line for line in lines) >= len(lines)]
    if "," in found and _has_commas_in_cells(lines, found):
        found.remove(",")
    if "\t" in found and _has_tabs_as_blanks(lines):
        return SPACE
    return max(found, key=lambda delimiter: _evenness(lines, delimiter), default=SPACE)


def _evenness(lines: list[str], delimiter: str) -> int:
    """Count the lines that have the commonest number of cells, other than one."""
    widths = Counter(len(line.split(None if delimiter == SPACE else delimiter)) for line in lines)
    return max((n for width, n in widths.items() if width > 1), default=0)


def _has_commas_in_cells(lines: list[str], found: list[str]) -> bool:
    if any(map(_FIRM_COMMA.search, lines)):
        return False
    are_decimal = len(lines) > 1 and all(map(_ENDS_AND_NUMBERS.fullmatch, lines[1:]))
    return "\t" in found or ";" in found or (are_decimal and ", " not in lines[-1])


def _has_tabs_as_blanks(lines: list[str]) -> bool:
    body = lines[1:]
    are_numbers = all(is_number(word) for line in body for word in line.split())
    has_spaces = any(" " in line.strip() for line in body)
    has_empty_cell = any("" in line.split("\t") for line in lines)
    is_uneven = _evenness(lines, "\t") < _evenness(lines, SPACE) == len(lines)
    return is_uneven or (are_numbers and has_spaces and not has_empty_cell)
