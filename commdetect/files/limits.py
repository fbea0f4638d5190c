"""Limits that stop a small or malformed file from using gigabytes of memory."""

from __future__ import annotations

import json
from typing import Any

from ..base.errors import ContentError
from ..base.memory import ON_A_CLUSTER, require_memory, without_collection
from ..base.wording import counted

LONGEST_LINE = 2**24
MAX_CELLS_PER_ROW = 2**21
MAX_SHEET_CELLS = 2**25
_MAX_UNLISTED_NODES = 2_000_000
# A file that decompresses to more than this many bytes must not exceed this compression ratio.
_UNCHECKED_BYTES = 2**24
_MAX_COMPRESSION_RATIO = 200
# Rough memory costs, of a graph and of parsed JSON.
_BYTES_PER_NODE = 400
_BYTES_PER_EDGE = 80
_BYTES_PER_CONTAINER = 160
_BYTES_PER_VALUE = 40


def require_room(n_nodes: int, n_edges: int) -> None:
    """Refuse, before anything is allocated, a graph that could not be held and used."""
    size = " and ".join(counted(n, what) for n, what in ((n_nodes, "node"), (n_edges, "edge")) if n)
    remedy = "list only the edges, which leaves out the nodes that have none."
    require_memory(
        n_nodes * _BYTES_PER_NODE + n_edges * _BYTES_PER_EDGE,
        f"A file with {size}",
        f"Check that count. If it is right, take a part of the graph, or {remedy} {ON_A_CLUSTER}",
    )
    if n_nodes > 2 * n_edges + _MAX_UNLISTED_NODES:
        raise ContentError(f"It declares {size}. Check that count. If it is right, {remedy}")


def require_room_for_rows(n_rows: int) -> None:
    """Refuse a table of edges before it is read, since the system may end a process unannounced."""
    require_memory(n_rows * _BYTES_PER_EDGE, f"A table of {counted(n_rows, 'edge')}", ON_A_CLUSTER)


def require_usual_packing(unpacked: int, packed: int) -> None:
    if unpacked > max(_UNCHECKED_BYTES, _MAX_COMPRESSION_RATIO * packed):
        raise ContentError(
            f"It unpacks to over {_MAX_COMPRESSION_RATIO} times its size, which is very unusual "
            "for real data. If the file is correct, save it without compression."
        )


def parse_json(text: str) -> Any:
    n_containers = text.count("[") + text.count("{")
    if n_containers > 1_000_000 and 6 * n_containers > len(text):
        raise ValueError(f"it is {n_containers:,} lists that are almost empty")
    size = n_containers * _BYTES_PER_CONTAINER + text.count(",") * _BYTES_PER_VALUE
    require_memory(size, "Parsing this JSON", "Read it on a machine with more memory.")
    with without_collection():
        return json.loads(text)
