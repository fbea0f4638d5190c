"""Numbers millions of labels without a Python object for each, and spots two spellings of one."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

WIDEST = 160
"""Longer cells are held as objects, since every cell of an array takes the longest one's room."""
_BATCH_BYTES, _IN_CACHE = 2**27, 2**13
_FEW = 200_000  # A dict numbers this many before pandas has loaded.


def packed(cells: Iterable[str]) -> NDArray[Any]:
    """Return an array of UTF-8 bytes."""
    encoded = [cell.encode() for cell in cells]
    return np.array(encoded, dtype="S" if max(map(len, encoded), default=0) <= WIDEST else object)


def appearance(label: str) -> str:
    """Return a label with composed accents, plain spaces and no byte-order mark."""
    if label.isascii():
        return label
    return unicodedata.normalize("NFC", label).replace("\xa0", " ").replace("\ufeff", "")


def near_twins(labels: list[Any], what: str, loosely: bool = False) -> str | None:
    """Return a sentence about two labels such as 1 and 1.0, or loosely also Work and work."""
    seen = {} if loosely else dict.fromkeys(x[:-2] for x in labels if x.endswith(".0"))
    if not (loosely or seen):
        return None
    for label in labels:
        if loosely:
            key = re.sub(r"\.0?$", "", unicodedata.normalize("NFKC", label).casefold())
            twin = seen.setdefault(key, label)
        else:
            twin = f"{label}.0" if label in seen else label
        if twin != label:
            return f"{twin!r} and {label!r} are two {what}. If they are one, spell them alike."
    return None


class Numbering:
    """Takes arrays of labels as bytes, and keeps a number for each."""

    def __init__(self) -> None:
        self._known = packed([])
        self._waiting: list[NDArray[Any]] = []
        self._numbers: list[NDArray[np.int32]] = []

    def add(self, labels: NDArray[Any]) -> None:
        self._waiting.append(labels)
        size = sum(map(len, self._waiting)) * max(16, *(part.itemsize for part in self._waiting))
        if size > max(_BATCH_BYTES, 4 * self._known.nbytes):
            self._number_waiting()

    def finish(self) -> tuple[list[Any], NDArray[np.int32]]:
        """Return the distinct labels as text, and the number of every label added."""
        self._number_waiting()
        labels, numbers = (
            list(map(bytes.decode, self._known.tolist())),
            np.concatenate(self._numbers),
        )
        if all(map(str.isascii, labels)):
            return labels, numbers
        # Spellings that look the same are one label, under the first of them.
        seen: dict[str, int] = {}
        merged = np.array([seen.setdefault(appearance(x), len(seen)) for x in labels], np.int32)
        return [labels[at] for at in _first_of_each(merged).tolist()], merged[numbers]

    def _number_waiting(self) -> None:
        parts, self._waiting = [self._known, *self._waiting], []
        widest = np.result_type(*{part.dtype for part in parts})
        padded = f"S{-(-widest.itemsize // 8) * 8}" if widest.kind == "S" else widest
        labels = np.concatenate(parts, dtype=padded)
        numbers = _by_hash(labels) if len(labels) > _FEW and labels.dtype.kind == "S" else None
        if numbers is None:
            seen: dict[bytes, int] = {}
            numbers = np.array([seen.setdefault(x, len(seen)) for x in labels.tolist()], np.int32)
        self._numbers.append(numbers[len(self._known) :])
        self._known = labels[_first_of_each(numbers)]


def _first_of_each(numbers: NDArray[np.int32]) -> NDArray[np.intp]:
    return np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=np.int32(-1)))


def _by_hash(labels: NDArray[np.bytes_]) -> NDArray[np.int32] | None:
    """Number the labels by their hashes. Return None if two labels share one."""
    import pandas as pd

    words = labels.view(np.uint64).reshape(len(labels), -1)
    spans = [slice(start, start + _IN_CACHE) for start in range(0, len(words), _IN_CACHE)]
    hashes = np.concatenate([_hashes(words[span]) for span in spans])
    numbers = pd.factorize(hashes, size_hint=len(hashes) // 4)[0].astype(np.int32)
    firsts = words[_first_of_each(numbers)]
    exact = all(np.array_equal(firsts.take(numbers[span], axis=0), words[span]) for span in spans)
    return numbers if exact else None


def _hashes(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    hashes = np.zeros(len(words), dtype=np.uint64)
    for column in words.T:
        hashes ^= column
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return hashes
