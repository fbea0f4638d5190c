"""Runs components, and blames the right plugin when one raises or breaks its contract."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from ..base.errors import CommdetectError, one_line
from ..base.factors import Factors, Layer, Matrix, Verdict, Weighting
from ..base.rows import canonical
from ..data.graph import Graph
from ..data.kinds import is_instance
from ..data.sharded import Partitions
from .contracts import Component
from .registry import fault


@contextmanager
def blaming(component: Component | type[Component]) -> Iterator[None]:
    """Turn an unexpected exception into a :class:`PluginError`, with the original as its cause."""
    handled_before = sys.exception()
    try:
        yield
    except (CommdetectError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        # Ctrl-C in compiled code, or in an import, can surface as another error.
        cause: BaseException | None = error
        while cause is not None and cause is not handled_before:
            if isinstance(cause, KeyboardInterrupt):
                raise cause from None
            cause = cause.__context__
        raise fault(component, f"raised {one_line(error)}") from error


def checked_matrix(
    component: Component, matrix: Any, what: str, shape: tuple[int, int | None]
) -> Matrix:
    """Return a finite dense or CSR matrix of that shape. A width of None allows any width."""
    if not (issparse(matrix) or isinstance(matrix, np.ndarray)) or matrix.dtype.kind not in "biuf":
        kind = type(matrix).__name__
        raise fault(
            component, f"returned {what} of type {kind}, not a numeric numpy or scipy array."
        )
    height, width = shape
    if matrix.ndim != 2 or matrix.shape[0] != height or width not in (None, matrix.shape[1]):
        expected = f"({height}, {'rank' if width is None else width})"
        raise fault(component, f"returned {what} of shape {matrix.shape}, not {expected}.")
    matrix = csr_array(matrix) if issparse(matrix) else np.asarray(matrix)
    if not np.isfinite(_values(matrix)).all():
        raise fault(component, f"returned {what} with NaN or infinite values.")
    return matrix.astype(np.float64, copy=False)


def checked_layer(component: Component, layer: Any, n_nodes: int, rank: int | None) -> Layer:
    if not isinstance(layer, Layer):
        raise fault(component, f"returned a {type(layer).__name__} where a Layer belongs.")
    factor = checked_matrix(component, layer.factor, "a factor", (n_nodes, rank))
    layer = replace(layer, factor=factor)
    if layer.scores is not None:
        scores = checked_matrix(component, layer.scores, "scores", (n_nodes, layer.rank))
        layer = replace(layer, scores=scores)
    if _values(layer.strengths).min(initial=0) < 0:
        raise fault(component, "returned negative membership strengths.")
    flags = np.asarray(layer.left_out)
    if layer.left_out is not None and (flags.shape != (n_nodes,) or flags.dtype != bool):
        raise fault(component, f"returned a left_out that is not {n_nodes} booleans.")
    for name, table in layer.loadings.items():
        if not is_instance(table, "pandas", "DataFrame") or table.shape[1] != layer.rank:
            problem = f"that are not a DataFrame of {layer.rank} columns"
            raise fault(component, f"returned loadings {name!r} {problem}.")
    return layer


def checked_factors(
    component: Component, factors: Any, n_nodes: int, ranks: tuple[int, ...] | None
) -> Factors:
    """Return ``factors`` with uniform array types, if they keep the contract."""
    if not isinstance(factors, Factors):
        raise fault(component, f"returned a {type(factors).__name__}, not commdetect.Factors.")
    if not isinstance(factors.layers, Sequence):
        kind = type(factors.layers).__name__
        raise fault(component, f"returned Factors of a {kind}, not of a list of Layers.")
    count = len(factors.layers)
    if not count or (ranks is not None and count != len(ranks)):
        raise fault(component, f"returned {count} layers for ranks={ranks}.")
    if factors.best is not None and not 0 <= factors.best < count:
        raise fault(component, f"recommended layer {factors.best}, but returned only {count}.")
    if np.ndim(factors.loss) != 1 or np.asarray(factors.loss).dtype.kind not in "iuf":
        raise fault(component, "returned a loss that is not a list of numbers.")
    if isinstance(factors.notes, str):
        raise fault(component, "returned notes that are not a list of sentences.")
    if factors.verdict not in (None, *get_args(Verdict)):
        raise fault(component, f"returned the verdict {factors.verdict!r}, not a {Verdict}.")
    if factors.weighting not in (None, *get_args(Weighting)):
        raise fault(component, f"returned the weighting {factors.weighting!r}, not a {Weighting}.")
    if factors.resolution is not None and not isinstance(factors.resolution, Real):
        raise fault(component, "returned a resolution that is not a number.")
    if factors.scales is not None:
        checked_matrix(component, factors.scales, "scales", (len(factors.scales), 3))
    layers = [
        checked_layer(component, layer, n_nodes, ranks[depth] if ranks else None)
        for depth, layer in enumerate(factors.layers)
    ]
    for depth, layer in enumerate(layers):
        if layer.mixing is not None:
            shape = layer.rank, layers[depth - 1].rank if depth else n_nodes
            mixing = checked_matrix(component, layer.mixing, "a mixing", shape)
            layers[depth] = replace(layer, mixing=mixing)
    factors = replace(factors, layers=layers)
    if factors.other_layers is not None:
        if count != 1 or ranks:
            raise fault(component, "deferred layers, which needs one layer and no ranks.")
        return replace(factors, other_layers=partial(_other_layers, component, factors))
    if list(factors.ranks) != sorted(factors.ranks, reverse=True):
        raise fault(component, f"returned ranks {factors.ranks}; the finest layer must be first.")
    return factors


def _other_layers(component: Component, factors: Factors) -> tuple[list[Layer], list[Layer]]:
    with blaming(component):
        whole = factors.completed()
    layers, best = (
        checked_factors(component, whole, factors.layers[0].factor.shape[0], None).layers,
        whole.best or 0,
    )
    return list(layers[:best]), list(layers[best + 1 :])


def checked_partitions(component: Component, found: Any, n_nodes: int) -> Partitions:
    if not isinstance(found, Partitions):
        raise fault(component, f"returned a {type(found).__name__}, not commdetect.Partitions.")
    if not 0 <= found.best < len(found.levels):
        raise fault(component, f"recommended level {found.best} of {len(found.levels)}.")
    levels = [np.asarray(labels) for labels in found.levels]
    for labels in levels:
        are_labels = labels.shape == (n_nodes,) and labels.dtype.kind == "i" and labels.min() == 0
        if not (are_labels and labels.max() < n_nodes and np.bincount(labels).all()):
            raise fault(component, f"returned a level that is not {n_nodes} labels without gaps.")
    return replace(found, levels=[labels.astype(np.int32, copy=False) for labels in levels])


def checked_window(component: Component, graph: Any, window: Graph) -> Graph:
    """Return the graph that a smoother gave for the window, if it keeps the contract."""
    if graph is None:
        raise fault(component, "returned fewer graphs than there are windows.")
    if not isinstance(graph, Graph):
        kind = f"{type(graph).__module__.partition('.')[0]}.{type(graph).__name__}"
        raise fault(component, f"returned a {kind}, not a commdetect.Graph.")
    if graph.nodes != window.nodes and (lost := set(window.nodes).difference(graph.nodes)):
        raise fault(component, f"returned a graph without the window's node {lost.pop()!r}.")
    shape = graph.n_nodes, graph.n_nodes
    adjacency = canonical(checked_matrix(component, graph.adjacency, "an adjacency matrix", shape))
    if graph.arcs is None:
        return replace(graph, adjacency=adjacency)
    arcs = canonical(checked_matrix(component, graph.arcs, "arcs", shape))
    return replace(graph, adjacency=adjacency, arcs=arcs)


def checked_draws(component: Component, draws: Any, n_nodes: int) -> NDArray[np.integer]:
    draws = np.asarray(draws)
    if draws.dtype.kind not in "iu" or draws.shape[1:] != (n_nodes,) or draws.min(initial=0) < 0:
        found = f"{draws.dtype} of shape {draws.shape}"
        raise fault(component, f"drew {found}, not labels from 0 up of shape (draws, {n_nodes}).")
    return draws


def checked_members(component: Component, members: Any, n_nodes: int) -> NDArray[np.integer]:
    members = np.asarray(members)
    is_list = members.dtype.kind in "iu" and members.ndim == 1
    if not (is_list and ((members >= 0) & (members < n_nodes)).all()):
        raise fault(
            component, f"returned members that are not an array of positions below {n_nodes}."
        )
    return members.astype(np.int32)


def checked_p_values(component: Component, values: Any, count: int) -> NDArray[np.float64]:
    values = np.asarray(values, dtype=np.float64)
    if values.shape != (count,) or not ((values >= 0) & (values <= 1)).all():
        raise fault(component, f"returned p-values that are not {count} numbers from 0 to 1.")
    return values


def checked_score(component: Component, score: Any) -> float:
    if not isinstance(score, Real):
        raise fault(component, f"returned a {type(score).__name__}, not a number.")
    return float(score)


def _values(matrix: Any) -> Any:
    return matrix.data if issparse(matrix) else matrix
