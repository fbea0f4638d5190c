"""Numbers millions of text ids through a hash table that holds no text.

pandas and Arrow fetch an earlier copy of each text to compare it, and wait for memory each time.
Here a text is known by a fingerprint of 96 bits. Among a billion ids, the chance that two share
one is below 1 in 10¹¹.
"""

from __future__ import annotations

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..base.compiling import kernel

Words = NDArray[np.uint64]

_BLOCK_ROWS = 2**15  # Their fingerprints stay in the processor's cache.
_LOW_HALF = np.uint64(2**32 - 1)


def number_ids(columns: list[pa.ChunkedArray]) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
    """Number the cells by first appearance, row by row. None may be null, and all have one type.

    Returns rows × columns numbers, and where each first stands in that array once flattened.
    """
    width = len(columns)
    numbers = np.empty(len(columns[0]) * width, dtype=np.int32)
    firsts, slots, count = np.empty(0, dtype=np.intp), np.zeros((0, 2), dtype=np.uint64), 0
    for row in range(0, len(columns[0]), _BLOCK_ROWS):
        block = np.hstack([_fingerprints(x.slice(row, _BLOCK_ROWS)) for x in columns])
        if 2 * (count + block.size // 2) > len(slots):
            slots = _enlarged(slots, max(2 * len(slots), 2 * _BLOCK_ROWS * 2**width))
            firsts = np.concatenate([firsts[:count], np.empty(len(slots) // 2 - count, np.intp)])
        count = _number(block.reshape(-1, 2), row * width, slots, count, numbers, firsts)
    return numbers.reshape(-1, width), firsts[:count]


def _fingerprints(cells: pa.ChunkedArray) -> Words:
    """Return two words for each cell. The low half of the second is left free for its number."""
    found = np.zeros((len(cells), 2), dtype=np.uint64)
    _, offsets, data = pa.concat_arrays(cells.cast(pa.large_string()).chunks).buffers()
    _hash_texts(np.frombuffer(data, np.uint8), np.frombuffer(offsets, np.int64), found)
    return found


@kernel(inline="always")
def _mixed(word: np.uint64) -> np.uint64:
    """Let every bit affect all the others, as the last step of SplitMix64 does."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@kernel
def _hash_texts(data: NDArray[np.uint8], offsets: NDArray[np.int64], found: Words) -> None:
    for cell in range(len(found)):
        start, stop = offsets[cell], offsets[cell + 1]
        first = _mixed(np.uint64(stop - start))
        second = ~first
        for begin in range(start, stop, 8):
            word = np.uint64(0)
            for at in range(begin, min(begin + 8, stop)):
                word = (word << np.uint64(8)) | np.uint64(data[np.uint64(at)])
            first, second = _mixed(first ^ word), _mixed(second + word)
        found[cell, 0], found[cell, 1] = first, second & ~_LOW_HALF


@kernel(inline="always")
def _slot_of(slots: Words, first: np.uint64, second: np.uint64) -> np.uint64:
    """Return the slot that has this fingerprint, or else the empty one where it belongs."""
    last = np.uint64(len(slots) - 1)
    at = _mixed(first) & last
    while slots[at, 1] and (slots[at, 0] != first or slots[at, 1] & ~_LOW_HALF != second):
        at = (at + np.uint64(1)) & last
    return at


@kernel
def _number(
    block: Words,
    start: int,
    slots: Words,
    count: int,
    numbers: NDArray[np.int32],
    firsts: NDArray[np.intp],
) -> int:
    """Number the cells from ``start`` on, and return the new count. Slots count from 1."""
    for cell in range(len(block)):
        first, second = block[cell, 0], block[cell, 1]
        at = _slot_of(slots, first, second)
        if not slots[at, 1]:
            firsts[count] = start + cell
            count += 1
            slots[at, 0], slots[at, 1] = first, second | np.uint64(count)
        numbers[start + cell] = np.int32(slots[at, 1] & _LOW_HALF) - 1
    return count


def _enlarged(slots: Words, size: int) -> Words:
    larger = np.zeros((size, 2), dtype=np.uint64)  # numpy asks for huge pages, and numba does not.
    _refill(slots, larger)
    return larger


@kernel
def _refill(slots: Words, larger: Words) -> None:
    for old in range(len(slots)):
        if slots[old, 1]:
            at = _slot_of(larger, slots[old, 0], slots[old, 1] & ~_LOW_HALF)
            larger[at, 0], larger[at, 1] = slots[old, 0], slots[old, 1]
