"""Speaker-listener label propagation."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array

from commdetect import Context, Factors, Graph, Layer, indicator, require_memory, strongest

from ..core.arrays import Csr, Floats, Ints, arrays, entries_of
from ..core.compiling import kernel
from .cliques import connected


def slpa(graph: Graph, rounds: int, threshold: float, context: Context) -> Factors:
    n, edges = graph.n_nodes, arrays(graph.adjacency)
    require_memory(20 * n * rounds, f"Keeping {rounds:,} labels for each node", "Lower rounds.")
    memory = np.empty((n, rounds + 1), dtype=np.int32)
    memory[:, 0], lengths = np.arange(n), np.ones(n, dtype=np.int32)
    for done in range(rounds):
        context.progress("Propagating labels", done, rounds)
        order = context.rng.permutation(n).astype(np.int32)
        draws = context.rng.random(graph.adjacency.nnz), context.rng.random(n)
        listen(edges, order, *draws, memory, lengths, np.zeros(n), np.empty(n, dtype=np.int32))

    starts = np.arange(0, memory.size + 1, rounds + 1)
    heard = csr_array((np.ones(memory.size), memory.ravel(), starts), (n, n))
    heard.sum_duplicates()
    kept = heard * ((heard >= threshold * (rounds + 1)) + indicator(strongest(heard), n) > 0)
    return Factors([Layer(_without_nested(_connected_parts(csr_array(kept), graph)))])


@kernel
def listen(
    edges: Csr,
    order: Ints,
    speakers_draws: Floats,
    listeners_draws: Floats,
    memory: Ints,
    lengths: Ints,
    votes: Floats,
    heard: Ints,
) -> None:
    """Add to each node's memory the label with the most weight among its neighbours' messages.

    A neighbour sends a random entry of its memory. ``votes``, all zero, and ``heard`` are scratch.
    """
    starts, neighbours, weights = edges
    for node in order:
        first, count, most = starts[node], starts[node + 1] - starts[node], 0.0
        for at in range(count):
            speaker = neighbours[first + at]
            heard[at] = memory[speaker, int(speakers_draws[first + at] * lengths[speaker])]
        for at in range(count):
            votes[heard[at]] += weights[first + at]
            most = max(most, votes[heard[at]])
        tied = 0
        for at in range(count):
            label = heard[at]
            heard[tied] = label
            tied += votes[label] == most
            votes[label] = 0
        memory[node, lengths[node]] = heard[int(listeners_draws[node] * tied)]
        lengths[node] += 1


def _connected_parts(members: csr_array, graph: Graph) -> csr_array:
    """Give each connected part of a label's nodes a column of its own."""
    members.sort_indices()
    entries, (sources, targets, _) = members.tocoo(), graph.edges()
    keys = entries.row.astype(np.int64) * graph.n_nodes + entries.col
    edges, own = entries_of(members.indptr, sources)
    wanted = targets[edges].astype(np.int64) * graph.n_nodes + entries.col[own]
    theirs = np.searchsorted(keys, wanted)
    links = np.column_stack([own, theirs])[keys.take(theirs, mode="clip") == wanted]
    return csr_array((entries.data, (entries.row, connected(members.nnz, [links]))))


def _without_nested(members: csr_array) -> csr_array:
    """Drop each community that lies within another. Of equal ones, the first stays."""
    cover = members.sign()
    sizes, shared = cover.sum(axis=0), (cover.T @ cover).tocoo()
    place = np.argsort(np.argsort(-sizes, kind="stable"))
    is_inside = (shared.data == sizes[shared.row]) & (place[shared.col] < place[shared.row])
    return members[:, np.setdiff1d(np.arange(len(sizes)), shared.row[is_inside])]
