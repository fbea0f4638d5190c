"""Spots two spellings of one label, and cells that hold no label."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

SPREADSHEET_ERRORS = (
    *("#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!"),
    *("#CALC!", "#ERROR!"),
)
NO_LABELS = ("", *SPREADSHEET_ERRORS)
NULLS = frozenset(("NA", "N/A", "n/a", "<NA>", "NaN", "nan", "null", "NULL", *NO_LABELS))
"""What programs write for no value."""
_ROUND_NUMBER = re.compile(r"[1-9](\.\d+)?e\+(0[5-9]|1[0-5])|\d\.\d{18}e\+0[0-4]")


def in_digits(label: Any) -> Any:
    """Return R's 1e+05 as 100000, and the 7.000000000000000000e+00 of numpy's savetxt as 7."""
    is_round = isinstance(label, str) and "e+" in label and _ROUND_NUMBER.fullmatch(label)
    return as_text(float(label)) if is_round else label


def appearance(label: str) -> str:
    """Return a label in digits, or with composed accents, plain spaces and no byte-order mark."""
    if label.isascii():
        return str(in_digits(label))
    return unicodedata.normalize("NFC", label).replace("\xa0", " ").replace("\ufeff", "")


def as_text(value: object) -> str:
    """Return a value as a CSV file would have it: 7.0 as 7, and None or NaN as nothing."""
    if isinstance(value, float):
        return "" if value != value else str(int(value) if value.is_integer() else value)
    return "" if value is None else str(value)


def numbered(labels: Iterable[Any]) -> tuple[list[Any], NDArray[np.int32]]:
    """Return the distinct labels in order of appearance, and each label's position among them."""
    seen: dict[Any, int] = {}
    numbers = np.array([seen.setdefault(label, len(seen)) for label in labels], dtype=np.int32)
    return list(seen), numbers


def first_of_each(numbers: NDArray[np.integer]) -> NDArray[np.intp]:
    """Return the first position of each number, given that they first appear in ascending order."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=numbers.dtype.type(-1)))


def merge_alike(
    labels: list[Any], numbers: NDArray[np.int32], texts: list[str]
) -> tuple[list[Any], NDArray[np.int32]]:
    """Merge the labels whose ``texts`` look the same, keeping the first spelling."""
    # Fast path: test the joined text once to see whether appearance() would change any label.
    if texts == labels and (joined := "\n".join(texts)).isascii() and "e+" not in joined:
        return labels, numbers
    merged = numbered(map(appearance, texts))[1]
    return [in_digits(labels[at]) for at in first_of_each(merged).tolist()], merged[numbers]


def near_twins(labels: list[Any], what: str, loosely: bool = False) -> str | None:
    """Return a note about two labels such as 1 and 1.0, or with ``loosely`` also Work and work."""
    ending = (x for x in labels if isinstance(x, str) and x.endswith(".0"))
    seen = {} if loosely else dict.fromkeys(label[:-2] for label in ending)
    if not (loosely or seen):
        return None
    for label in map(str, labels):
        if loosely:
            key = re.sub(r"\.0?$", "", unicodedata.normalize("NFKC", label).casefold())
            twin = seen.setdefault(key, label)
        else:
            twin = f"{label}.0" if label in seen else label
        if twin != label:
            return f"{twin!r} and {label!r} are two {what}. If they are one, spell them alike."
    return None
