"""Copies an igraph graph's edges from its C arrays.

``get_edgelist`` makes a Python tuple of each edge, which takes longer than a search does.
"""

from __future__ import annotations

from ctypes import Structure, c_bool, c_ssize_t, c_void_p, sizeof, string_at
from typing import Any

import numpy as np
from numpy.typing import NDArray


class _Vector(Structure):
    _fields_ = (("begin", c_void_p), ("storage_end", c_void_p), ("end", c_void_p))

    @property
    def n_bytes(self) -> int:
        return int((self.end or 0) - (self.begin or 0))


class _Header(Structure):
    """The first fields of ``igraph_t``, as igraph_datatype.h declares them."""

    _fields_ = (("n", c_ssize_t), ("directed", c_bool), ("tails", _Vector), ("heads", _Vector))


def igraph_ends(graph: Any) -> NDArray[np.int32]:
    """Return ``graph.get_edgelist()`` as an array of shape (edges, 2)."""
    header, n_bytes = _Header.from_address(graph._raw_pointer()), graph.ecount() * sizeof(c_ssize_t)
    found = header.n, header.directed, header.tails.n_bytes, header.heads.n_bytes
    # Use the public method if this igraph has another memory layout, or at string_at's 2 GB limit.
    if found != (graph.vcount(), graph.is_directed(), n_bytes, n_bytes) or n_bytes >= 2**31:
        return np.array(graph.get_edgelist(), dtype=np.int32).reshape(-1, 2)
    # igraph stores the higher end of an undirected edge first, and lists the lower one first.
    columns = (header.tails, header.heads) if header.directed else (header.heads, header.tails)
    ends = [np.frombuffer(string_at(column.begin, n_bytes), np.intp) for column in columns]
    return np.array(ends, dtype=np.int32).T
