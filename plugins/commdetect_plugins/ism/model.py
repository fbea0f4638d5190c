"""Runs the five units in turn, and labels what they return."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from commdetect import Context, Factors, Layer, Views, components, require_memory

from ..core.algebra import serial_blas
from .blocks import Block
from .kernels import Array
from .matrix import Schedule, embed, nmf, parsimonize, squared_error
from .preparation import prepare
from .tensor import Tensor, ntf, tensor_starts

if TYPE_CHECKING:
    from . import Ism

# Straightening ends when τ has stayed the same for this many rounds.
_STEADY_ROUNDS = 3
# Every factor is dense, and the time grows with the square of the rank.
_MAX_CHOSEN = 50


@dataclass(frozen=True)
class Model:
    """The state after a pass through Units 3 and 4."""

    tensor: Tensor
    mapping: list[Array]
    """Each block's part of the sparse view-mapping H."""
    counts: list[int]
    """Each component's τ."""
    embeddings: list[Array]
    """For each block, the H_v by which its slice fits it best."""
    errors: list[float]
    converged: bool
    """Whether Unit 4's last sweep gained less than ``tol`` of the slices' squared norm."""


@serial_blas()
def factorize(options: Ism, data: Views, context: Context) -> Factors:
    ranks, notes = (context.ranks, []) if context.ranks else _chosen_rank(data, context)
    by_view = prepare(data, options)
    blocks = [block for parts in by_view for block in parts]
    schedule = Schedule(context, options.max_iter, options.tol)
    height = sum(sum(block.values.shape) for block in blocks)
    size = 40 * height * max(ranks[0], options.embedding_size or 0)
    require_memory(size, f"ism with rank {ranks[0]}", "Lower the rank, or use auto.")

    models = [fit(blocks, rank, options, schedule) for rank in ranks]
    return Factors(
        [_layer(model, data, by_view) for model in models],
        loss=models[0].errors,
        converged=all(model.converged for model in models),
        state=[model.embeddings for model in models],
        notes=notes,
    )


def fit(blocks: Sequence[Block], rank: int, options: Ism, schedule: Schedule) -> Model:
    w, hs = nmf(blocks, options.embedding_size or rank, schedule)
    model = _integrate(blocks, w, parsimonize(hs, options.sparsity)[0], rank, options, schedule)
    return straighten(blocks, model, options, schedule)


def straighten(blocks: Sequence[Block], model: Model, options: Ism, schedule: Schedule) -> Model:
    """Unit 5: embed the blocks in the latent space itself, until the sparsity of H settles."""
    rank, steady = len(model.counts), 0
    tensor = replace(model.tensor, latent=np.eye(rank))
    for _ in range(options.straighten):
        counts = model.counts
        model = _integrate(blocks, tensor.scores, model.mapping, tensor, options, schedule)
        tensor, steady = model.tensor, steady + 1 if model.counts == counts else 0
        if steady == _STEADY_ROUNDS:
            break
    return model


def _integrate(
    blocks: Sequence[Block],
    w: Array,
    hs: list[Array],
    first: Tensor | int,
    options: Ism,
    schedule: Schedule,
) -> Model:
    """Run Units 3 and 4. ``first`` is the tensor to continue from, or the rank of a new one."""
    w = np.ascontiguousarray(w)
    embedded = schedule.context.map(
        lambda v: embed(blocks[v], w, hs[v], schedule, options.fast_rule), range(len(blocks))
    )
    slices, embeddings = [], []
    for block, (w_v, h_v) in zip(blocks, embedded, strict=True):
        overlap, size = block.agreement(w_v, h_v)
        slices.append(Block(w_v, block.present))
        embeddings.append(h_v * overlap / (size or 1))
    if isinstance(first, Tensor):
        starts = [first.scaled_to(slices)]
    else:
        starts = list(tensor_starts(slices, first, schedule))
    fits = schedule.context.map(lambda tensor: ntf(slices, tensor, schedule), starts)
    tensor, errors = min(fits, key=lambda fitted: fitted[1][-1])
    mapping = [h_v @ to_latent for (_, h_v), to_latent in zip(embedded, tensor.maps, strict=True)]
    total = sum(block.squared_norm for block in slices)
    converged = len(errors) > 1 and errors[-2] - errors[-1] <= options.tol * total
    return Model(tensor, *parsimonize(mapping, options.sparsity), embeddings, errors, converged)


def _chosen_rank(data: Views, context: Context) -> tuple[tuple[int, ...], list[str]]:
    """Count the communities that the weighted sum of the views has."""
    layered: Any = components("initializer")["layered"]
    start = layered().initialize(data, context)
    found = start.ranks[start.best or 0]
    if found <= _MAX_CHOSEN:
        return (found,), []
    note = f"The views have about {found:,} communities, of which ism fits {_MAX_CHOSEN}."
    return (_MAX_CHOSEN,), [f"{note} Pass ranks for more, or use auto."]


def _layer(model: Model, data: Views, by_view: list[list[Block]]) -> Layer:
    """Label the model. The two blocks of a signed view share its rows in the tables."""
    tensor, blocks = model.tensor, [block for parts in by_view for block in parts]
    owned = np.split(np.arange(len(blocks)), np.cumsum([len(parts) for parts in by_view])[:-1])
    loadings = [np.linalg.norm(tensor.loadings[own], axis=0) for own in owned]
    mapping = [sum(model.mapping[v] * (-1) ** at for at, v in enumerate(own)) for own in owned]
    names = _index([view.name for view in data.views], "view")
    features = [view.features or data.nodes for view in data.views]
    codes, distinct = _index([label for own in features for label in own], "feature").factorize()
    view_codes = np.repeat(np.arange(len(names)), [len(own) for own in features])
    rows = pd.MultiIndex([names, distinct], [view_codes, codes], names=["view", "feature"])
    total = sum(block.squared_norm for block in blocks)
    return Layer(
        np.ascontiguousarray(tensor.scores),
        loadings={
            "views": pd.DataFrame(loadings, index=names),
            "features": pd.DataFrame(np.vstack(mapping), index=rows),
            "embedding": pd.DataFrame(np.vstack(tensor.maps)),
        },
        relative_error=(squared_error(blocks, tensor.scores, model.mapping) / (total or 1)) ** 0.5,
    )


def _index(labels: list[Hashable], name: str) -> pd.Index:
    return pd.Index(labels, name=name, dtype=object, tupleize_cols=False)
