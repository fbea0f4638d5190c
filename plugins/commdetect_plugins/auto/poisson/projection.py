"""Memberships of new nodes under a fitted model."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array

from commdetect import Layer, Level, Result, indicator, shares

from ...core.evidence import BlockModelEvidence
from ...core.kernels import arrays
from .kernels import Rows, Scratch, sweep
from .model import Model, hard_rows, soft_rows


def project(result: Result, level: Level, new: csr_array) -> Layer | None:
    """Return each new node's posterior, given its neighbours' fitted memberships."""
    if not result.graph.n_edges:
        return None
    graph, rank = result.graph.unit_scaled(), level.factor.shape[1]
    priors = result.state["priors"]
    learned = priors[min(result.levels.index(level), len(priors) - 1)]
    # The model was fitted to weights of mean magnitude 1.
    new = new / np.abs(result.graph.adjacency.data).max() * np.abs(graph.adjacency.data).max()
    block_model = BlockModelEvidence(graph)
    unit, old_mass, new_mass = (
        block_model.noise,
        block_model.network.mass,
        new.maximum(0).sum(axis=1),
    )
    fitted = soft_rows(shares(level.memberships @ indicator(level.columns, rank)), level.factor)
    model = Model(fitted, rank, learned["mixing"], np.array(learned["sizes"]))
    prior = model.prior(old_mass, unit, np.zeros(rank, dtype=np.int32))

    n, count = graph.n_nodes, new.shape[0]
    blank = hard_rows(np.full(count, -1, dtype=np.int32))
    rows = Rows(*(np.vstack(parts) for parts in zip(fitted, blank, strict=True)))
    starts, neighbours, weights = arrays(new)
    edges = np.concatenate([np.zeros(n, dtype=np.int32), starts]), neighbours, weights
    nodes, home = np.arange(n, n + count, dtype=np.int32), np.zeros(n + count, dtype=np.int32)
    work = Scratch.of(rank, int(np.diff(starts).max(initial=0)))
    sweep(edges, np.concatenate([old_mass, new_mass]), nodes, home, prior, rows, work)
    model.rows = Rows(rows.held[n:], rows.member[n:], rows.score[n:])
    return model.layer(new_mass, prior.volume)
