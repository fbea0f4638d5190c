"""Numbers the nodes and shuffles the edges into shards, all on the workers."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import pairwise
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..base.errors import GraphError
from ..base.wording import option
from ..data.sharded import Replica, Session, Shard, ShardedGraph
from ..data.tabular.labels import NO_LABELS, merge_alike
from .table import Rows, weights_of

# The shards are balanced by the degrees in a sample of this many edges.
_SAMPLED_EDGES = 100_000
_MERGED_AT_ONCE = 4
# Labels are 32-bit integers, and some steps need two for each node.
_MAX_NODES = 2**30
# Weights are scaled to at most 1 in float32, where a tiny one must not round to 0.
_MIN_WEIGHT = 1e-30
# pandas builds an index's hash table on first use, which is not safe from several threads.
_LOOKUP = Lock()


class _Edges(NamedTuple):
    ends: NDArray[np.int32]
    """Edges × 2 nodes."""
    weights: NDArray[np.float32] | None


def sharded(session: Session, rows: Rows, local_edges: int) -> tuple[ShardedGraph, pa.Array]:
    """Return the graph and its nodes' ids. ``rows`` is emptied, to free the workers' memory."""
    if rows.lightest < 0 or rows.heaviest == np.inf:
        found = rows.lightest if rows.lightest < 0 else rows.heaviest
        raise GraphError(
            f"On a cluster, weights must be finite and not negative, but one is {found:g}. "
            f"Drop such rows, or pass {option('weight', None)} to ignore the weights."
        )
    batches, offsets = _batches(rows, 2 * local_edges)
    distinct = _all_ids(session, batches)
    ids, numbers = _nodes(distinct.result())
    lookup = Replica(session, distinct)
    lookup.update(_lookup, numbers)
    edges = [
        session.submit(_numbered, batch, lookup, rows.heaviest, worker=worker)
        for batch, worker in zip(batches, session.in_turn(len(batches)), strict=True)
    ]
    rows.parts.clear()
    del batches, distinct, lookup

    # Sampling by row number keeps the shards independent of how the input is partitioned.
    table = ShardedGraph(np.array(offsets), local_edges, session, edges)
    step = 1 + offsets[-1] // _SAMPLED_EDGES
    sample = np.concatenate(table.map(_sample, step, each=offsets[:-1]))
    return table.regrouped(step * np.bincount(sample, minlength=len(ids)), _split, _merge), ids


def _batches(rows: Rows, size: int) -> tuple[list[list[Any]], list[int]]:
    """Return the parts in batches of about ``size`` rows, and the first row of each batch.

    Unjoined, each small part would cost a task for every shard.
    """
    batches: list[list[Any]] = [[]]
    offsets = [0, 0]
    for part, count in zip(rows.parts, rows.counts, strict=True):
        held = offsets[-1] - offsets[-2]
        if held and count and held + count > size:
            batches.append([])
            offsets.append(offsets[-1])
        batches[-1].append(part)
        offsets[-1] += count
    return batches, offsets


def _all_ids(session: Session, batches: list[list[Any]]) -> Any:
    found = [session.submit(_ids_in, batch) for batch in batches]
    while len(found) > 1:
        firsts = range(0, len(found), _MERGED_AT_ONCE)
        found = [session.submit(_union, found[at : at + _MERGED_AT_ONCE]) for at in firsts]
    return session.submit(_in_label_order, found[0])


def _ends(tables: list[pa.Table]) -> list[pa.Array]:
    """Return all sources and then all targets, in chunks."""
    return [x for end in ("source", "target") for table in tables for x in table[end].chunks]


def _ids_in(tables: list[pa.Table]) -> pa.Array:
    return _union(_ends(tables))


def _union(arrays: list[pa.Array]) -> pa.Array:
    if pa.types.is_large_string(arrays[0].type):
        return pc.unique(pa.chunked_array(arrays))
    ids = np.concatenate([array.to_numpy() for array in arrays])
    ids.sort()  # Several times faster than hashing.
    return pa.array(ids[np.append(True, ids[1:] != ids[:-1])[: len(ids)]])


def _in_label_order(ids: pa.Array) -> pa.Array:
    """Sort text with the shorter first, so that numbers sort alike whether or not spelt out."""
    if not pa.types.is_large_string(ids.type):
        return ids
    table = pa.table({"length": pc.utf8_length(ids), "id": ids})
    return ids.take(pc.sort_indices(table, [("length", "ascending"), ("id", "ascending")]))


def _nodes(ids: pa.Array) -> tuple[pa.Array, NDArray[np.int32] | None]:
    """Return the nodes' ids. If several ids spell one node, also return the node of each id."""
    if len(ids) > _MAX_NODES:
        raise GraphError(f"The graph has {len(ids):,} nodes, and at most {_MAX_NODES:,} fit.")
    if not pa.types.is_large_string(ids.type):
        return ids, None
    labels: list[Hashable] = ids.to_pylist()
    texts = [str(label).strip() for label in labels]
    if blank := set(NO_LABELS).intersection(texts):
        raise GraphError(f"An id is {min(blank) or 'empty'}. Correct it or drop its rows.")
    labels, numbers = merge_alike(labels, np.arange(len(ids), dtype=np.int32), texts)
    return pa.array(labels, ids.type), numbers if len(labels) < len(ids) else None


def _lookup(ids: pa.Array, numbers: NDArray[np.int32] | None) -> tuple[Any, Any]:
    return ids if pa.types.is_large_string(ids.type) else pd.Index(ids.to_numpy()), numbers


def _numbered(tables: list[pa.Table], lookup: tuple[Any, Any], heaviest: float) -> _Edges:
    (ids, numbers), chunks = lookup, _ends(tables)
    if isinstance(ids, pd.Index):
        with _LOOKUP:
            places = np.concatenate([ids.get_indexer(x.to_numpy()) for x in chunks], dtype=np.int32)
    else:
        places = pc.index_in(pa.chunked_array(chunks), ids).to_numpy()
    ends = np.column_stack(np.split(places if numbers is None else numbers[places], 2))
    if "weight" not in tables[0].column_names:
        return _Edges(ends, None)
    weights = np.concatenate([weights_of(table) for table in tables])
    scaled = np.maximum(weights / (heaviest or 1.0), _MIN_WEIGHT * (weights > 0))
    return _Edges(ends, scaled.astype(np.float32))


def _sample(edges: _Edges, step: int, offset: int) -> NDArray[np.int32]:
    return edges.ends[-offset % step :: step].ravel()


def _split(edges: _Edges, bounds: NDArray[np.integer]) -> list[_Edges]:
    """Send each edge to the shards of both ends, in the table's order, so that sums round alike."""
    ends, count = edges.ends.ravel(), len(bounds) - 1
    shards = np.arange(count, dtype=np.int16).repeat(np.diff(bounds))[ends]
    order = np.argsort(shards, kind="stable")
    cuts = np.append(0, np.bincount(shards, minlength=count).cumsum())
    return [
        _Edges(
            np.column_stack([ends[own], ends[own ^ 1]]),
            None if edges.weights is None else edges.weights[own // 2],
        )
        for own in (order[start:stop] for start, stop in pairwise(cuts))
    ]


def _merge(pieces: list[Any], bounds: NDArray[np.integer], index: int) -> Shard:
    first, stop = bounds[index : index + 2].tolist()
    rows, columns = (np.concatenate([x.ends[:, side] for x in pieces]) for side in (0, 1))
    weights = np.ones(len(rows))
    if pieces[0].weights is not None:
        np.concatenate([x.weights for x in pieces], out=weights)
    looped = np.flatnonzero(rows == columns)
    rows -= first
    loops = np.bincount(rows[looped], weights[looped], stop - first) / 2  # Each came twice.
    weights[looped] = 0
    summed = csr_array((weights, (rows, columns)), shape=(stop - first, bounds[-1]))
    summed.eliminate_zeros()
    starts, neighbours = summed.indptr.astype(np.int32), summed.indices.astype(np.int32)
    return Shard(first, starts, neighbours, summed.data.astype(np.float32), loops)
