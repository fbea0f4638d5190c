"""Numbers as they are typed in any country: 1.5, 1,5, 1,234.5 and 1 234,5."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import nan

import numpy as np
from numpy.typing import NDArray

from ...base.errors import ContentError, OptionError
from ...base.wording import option, quoted
from .labels import NULLS

MISSING = {*map(str.lower, NULLS), "none", ".", "-"}
_CHOICES = re.compile(r"[1-9]?[0-9](,[1-9]?[0-9])*")


def _number(decimal: str, grouping: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{grouping} '’\xa0\u202f]\d{{3}})+)"
    return re.compile(rf"[-+−]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?", re.ASCII)


_NUMBER = {".": _number(".", ","), ",": _number(",", ".")}
_PLAIN = {
    mark: str.maketrans({"−": "-", **dict.fromkeys(".,'’ \xa0\u202f"), mark: "."})
    for mark in _NUMBER
}


def is_number(text: str) -> bool:
    return bool(_NUMBER["."].fullmatch(text) or _NUMBER[","].fullmatch(text))


def are_choices(cells: Iterable[str]) -> bool:
    """Whether cells such as 1,3 are multiple-choice answers, rather than decimal commas."""
    answers = {cell for cell in cells if cell.lower() not in MISSING}
    if not all(map(_CHOICES.fullmatch, answers)):
        return False
    ticked = [list(map(int, answer.split(","))) for answer in answers]
    if any(len(boxes) > 2 for boxes in ticked):
        return True
    pairs = [boxes for boxes in ticked if len(boxes) == 2]
    firsts, seconds = {boxes[0] for boxes in ticked}, {second for _, second in pairs}
    # Choices are listed in ascending order, and most also occur first or alone. Half points such as
    # 1,5 and 2,5 look the same, so they are excluded.
    are_boxes = all(a < b for a, b in pairs) and 2 * len(seconds & firsts) >= len(seconds) > 0
    return are_boxes and seconds != {5}


@dataclass
class Numbers:
    """Reads the numbers of one table, all with the same decimal mark."""

    decimal: str | None = None
    """The decimal mark, once it has been given or inferred."""
    point_may_group: bool = False
    """Whether 1.234 is ambiguous too, as it is in a file separated by semicolons."""

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise OptionError(f"decimal={self.decimal!r} must be '.' or ','.")

    def settle(self, cells: Iterable[tuple[int, str]]) -> None:
        """Infer the decimal mark from (line, cell) pairs. Raise if it matters and is ambiguous."""
        if self.decimal is not None:
            return
        doubtful = None
        for line, text in cells:
            if "," in text or "." in text:
                marks = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(text)]
                if len(marks) == 1:
                    self.decimal = marks[0]
                    return
                if marks and not doubtful and ("," in text or self.point_may_group):
                    doubtful = line, text
        if doubtful:
            line, text = doubtful
            mark = "," if "," in text else "."
            raise ContentError(
                f"In {quoted(text)}, {mark!r} may mark decimals or thousands. "
                f"Pass {option('decimal', ',')} or {option('decimal', '.')}.",
                line,
            )

    def value(self, text: str) -> float:
        """Return the number in a cell, or NaN if it holds none."""
        mark = self.decimal or "."
        return float(text.translate(_PLAIN[mark])) if _NUMBER[mark].fullmatch(text) else nan

    def weights(self, lines: Sequence[int], texts: Sequence[str]) -> NDArray[np.float64]:
        """Return the number in each cell, or NaN for an empty one. Any other is an error."""
        self.settle(zip(lines, texts, strict=True))
        values = np.array([self.value(text) for text in texts], dtype=np.float64)
        for at in np.flatnonzero(~np.isfinite(values)).tolist():
            if texts[at]:
                raise ContentError(
                    f"The weight {self.fault(texts[at])}. Correct it, or pass "
                    f"{option('weight', None)} to ignore the weights.",
                    lines[at],
                )
        return values

    def fault(self, text: str) -> str:
        """Say why a cell has no value."""
        if is_number(text) and self.value(text) != self.value(text):
            return f"{quoted(text)} does not have the file's decimal mark, {self.decimal!r}"
        return f"{quoted(text)} is not a finite number"
