"""Numbers millions of labels without a Python object for each."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...data.tabular.labels import first_of_each, merge_alike, numbered

WIDEST = 160
"""Longer cells are held as objects, since every cell of an array takes the longest one's room."""
_BATCH_BYTES, _IN_CACHE = 2**27, 2**13
_FEW = 200_000  # A dict numbers this many before pandas has loaded.


def packed(cells: Iterable[str]) -> NDArray[Any]:
    """Return an array of UTF-8 bytes."""
    encoded = [cell.encode() for cell in cells]
    return np.array(encoded, dtype="S" if max(map(len, encoded), default=0) <= WIDEST else object)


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
        labels = list(map(bytes.decode, self._known.tolist()))
        return merge_alike(labels, np.concatenate(self._numbers), labels)

    def _number_waiting(self) -> None:
        parts, self._waiting = [self._known, *self._waiting], []
        widest = np.result_type(*{part.dtype for part in parts})
        padded = f"S{-(-widest.itemsize // 8) * 8}" if widest.kind == "S" else widest
        labels = np.concatenate(parts, dtype=padded)
        numbers = _by_hash(labels) if len(labels) > _FEW and labels.dtype.kind == "S" else None
        if numbers is None:
            numbers = numbered(labels.tolist())[1]
        self._numbers.append(numbers[len(self._known) :])
        self._known = labels[first_of_each(numbers)]


def _by_hash(labels: NDArray[np.bytes_]) -> NDArray[np.int32] | None:
    """Number the labels by their hashes. Return None if two labels share one."""
    import pandas as pd

    words = labels.view(np.uint64).reshape(len(labels), -1)
    spans = [slice(start, start + _IN_CACHE) for start in range(0, len(words), _IN_CACHE)]
    hashes = np.concatenate([_hashes(words[span]) for span in spans])
    numbers = pd.factorize(hashes, size_hint=len(hashes) // 4)[0].astype(np.int32)
    firsts = words[first_of_each(numbers)]
    exact = all(np.array_equal(firsts.take(numbers[span], axis=0), words[span]) for span in spans)
    return numbers if exact else None


def _hashes(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    hashes = np.zeros(len(words), dtype=np.uint64)
    for column in words.T:
        hashes ^= column
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return hashes
