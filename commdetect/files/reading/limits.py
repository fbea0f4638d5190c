"""Refuses small files that would take gigabytes."""

from __future__ import annotations

from ...base.errors import ContentError
from ...base.memory import require_memory
from ...base.wording import counted

LONGEST_LINE = 2**24
MOST_SHEET_CELLS = 2**25
_MOST_UNLISTED_NODES = 2_000_000
_ALWAYS_UNPACKED, _MOST_PACKING = 2**26, 200
_BYTES_A_NODE, _BYTES_AN_EDGE = 400, 80


def require_room(n_nodes: int, n_edges: int) -> None:
    """Refuse, before anything is allocated, a graph that could not be held and used."""
    size = " and ".join(counted(n, what) for n, what in ((n_nodes, "node"), (n_edges, "edge")) if n)
    remedy = "list only the edges, which leaves out the nodes that have none."
    require_memory(
        n_nodes * _BYTES_A_NODE + n_edges * _BYTES_AN_EDGE,
        f"A file with {size}",
        f"Check that count. If it is right, take a part of the graph, or {remedy}",
    )
    if n_nodes > 2 * n_edges + _MOST_UNLISTED_NODES:
        raise ContentError(f"It declares {size}. Check that count. If it is right, {remedy}")


def require_usual_packing(unpacked: int, packed: int) -> None:
    if unpacked > max(_ALWAYS_UNPACKED, _MOST_PACKING * packed):
        raise ContentError(
            f"It unpacks to over {_MOST_PACKING} times its size, as hardly any data do. If that "
            "is as it should be, save it without compression."
        )
