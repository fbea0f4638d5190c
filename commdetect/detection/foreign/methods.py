"""Wraps a function or estimator as a :class:`Method`, and reads what it returns."""

from __future__ import annotations

import random
import warnings
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import create_model
from scipy.sparse import csr_array, hstack

from ...base.errors import OptionError, PluginError
from ...base.factors import Factors, Layer
from ...base.wording import counted
from ...data.context import Context
from ...data.graph import Graph
from ...data.views import Views
from ...plugin.contracts import Method
from ...plugin.foreign import parameters, short_name, unbound
from ...results.truth import Truth
from ..given import unwrapped
from .adapter import Adapter
from .estimators import KarateClub, NetworKit, ScikitLearn, ScikitNetwork, derives_from
from .functions import Function


def adapt(subject: Any, options: Mapping[str, Any]) -> Adapter:
    """Return the adapter that suits a function, class or estimator, if it takes these options."""
    inner, bound = unbound(subject)
    kind, options = _adapter_for(inner), dict(options)
    if kind is not Function:
        subject, options = inner, bound | options
    is_own = kind is Function and "directed" in parameters(subject)
    directed = bool(options.get("directed") if is_own else options.pop("directed", False))
    if directed and not kind.can_be_directed:
        raise OptionError(f"{short_name(subject)} cannot honour directed. Leave it out.")
    adapter = kind(subject, options, directed)
    adapter.check()
    return adapter


def _adapter_for(subject: Any) -> type[Adapter]:
    if hasattr(subject, "getPartition") or hasattr(subject, "getCover"):
        return NetworKit
    if hasattr(subject, "get_memberships"):
        return KarateClub
    if derives_from(subject, "sknetwork"):
        return ScikitNetwork
    if hasattr(subject, "fit") or hasattr(subject, "fit_predict"):
        return ScikitLearn
    if not callable(subject):
        raise OptionError(f"{subject!r} is not a function, estimator or component.")
    return Function


def read_answer(found: Any, data: Graph | Views) -> Truth:
    """Return the communities in whatever a method returned. There may be none."""
    found = unwrapped(found)
    if isinstance(found, list | tuple) and all(x in ([], (), set()) for x in map(_plain, found)):
        nothing, nobody = csr_array((data.n_nodes, 0)), np.zeros(data.n_nodes, dtype=bool)
        return Truth(data.nodes, nobody, nothing, np.full(data.n_nodes, -1, np.int32), nothing)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", UserWarning)  # Nodes that the graph lacks.
            return Truth.of(found, data.nodes)
    except (OptionError, UserWarning):
        raise PluginError(
            f"It returned {repr(found)[:80]}. Return groups of the graph's own nodes, "
            "or a dict from node to label."
        ) from None


def _plain(group: Any) -> Any:
    return group.tolist() if isinstance(group, np.ndarray | np.generic) else group


class _Foreign(Method):
    signed = True
    adapter: ClassVar[Adapter]

    def run(self, data: Graph | Views, context: Context) -> Factors:
        call = self.adapter.prepare(data, context.ranks, seed := context.seed())
        # Some libraries draw from the global generators. The caller gets them back unchanged.
        states = random.getstate(), np.random.get_state()  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        try:
            answer = read_answer(call(), data)
        finally:
            random.setstate(states[0])
            np.random.set_state(states[1])  # noqa: NPY002
        strengths = csr_array(answer.factor if answer.graded else answer.cover)
        if context.ranks:
            strengths = _with_width(strengths, context.ranks[0])
        left_out = int(np.count_nonzero(~answer.labelled))
        note = f"The method left out {counted(left_out, 'node')}, which follow their neighbours."
        notes = self.adapter.notes(data) + ([note] if left_out else [])
        return Factors([Layer(strengths)], notes=notes)


def _with_width(strengths: csr_array, rank: int) -> csr_array:
    if strengths.shape[1] > rank:
        raise PluginError(f"It returned {strengths.shape[1]} communities for ranks={rank}.")
    empty = csr_array((strengths.shape[0], rank - strengths.shape[1]))
    return hstack([strengths, empty], format="csr")


def as_method(subject: Any, options: Mapping[str, Any]) -> tuple[type[Method], dict[str, Any]]:
    """Return a component that runs the object, and the options to configure it with."""
    adapter, inner = adapt(subject, options), unbound(subject)[0]
    package = (getattr(inner, "__module__", None) or "builtins").partition(".")[0]
    fields: dict[str, Any] = {x: (Any, None) for x in options if x != "directed"}
    method = create_model(short_name(subject), __base__=_Foreign, __module__=package, **fields)
    # With its package in front, the name cannot be taken for a registered method's.
    method.name = f"{package}.{short_name(subject)}"
    method.adapter = adapter
    method.takes_ranks = adapter.takes_ranks
    method.takes_arcs = adapter.can_be_directed
    method.features = method.multiview = adapter.takes_features
    return method, {**options, "directed": True} if adapter.asks_for_arcs else dict(options)
