"""A plain function as a metric. The names of its parameters say what it gets."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, ClassVar

import numpy as np

from ...base.errors import OptionError
from ...data.graph import Graph
from ...plugin.contracts import Evaluator
from ...plugin.foreign import parameters, short_name, unbound
from ...results.level import Level
from ...results.truth import Truth


def _true_groups(truth: Truth) -> list[set[Hashable]]:
    columns = truth.cover.tocsc()
    groups = np.split(columns.indices, columns.indptr[1:-1])
    return [{truth.nodes[at] for at in group.tolist()} for group in groups if len(group)]


_ARGUMENTS: dict[str, Callable[[Level, Graph, Any], Any]] = {
    "graph": lambda level, graph, truth: graph.to_networkx(),
    "communities": lambda level, graph, truth: level.found_communities,
    "partition": lambda level, graph, truth: level.partition,
    "labels": lambda level, graph, truth: level.labels,
    "level": lambda level, graph, truth: level,
    "truth": lambda level, graph, truth: _true_groups(truth),
    "labels_true": lambda level, graph, truth: truth.primary[truth.primary >= 0],
    "labels_pred": lambda level, graph, truth: level.primary[truth.primary >= 0],
}
_SYNONYMS = {"G": "graph", "result": "level", "y_true": "labels_true", "y_pred": "labels_pred"}


class _Metric(Evaluator):
    function: ClassVar[Any]
    roles: ClassVar[dict[str, str]]
    """The key in ``_ARGUMENTS`` for each of the function's parameters."""

    def score(self, level: Level, graph: Graph, truth: Truth | None) -> float:
        given = {name: _ARGUMENTS[role](level, graph, truth) for name, role in self.roles.items()}
        unnamed = [x for x, p in parameters(self.function).items() if p.kind is p.POSITIONAL_ONLY]
        return self.function(*[given.pop(name) for name in unnamed if name in given], **given)


def as_evaluator(function: Any) -> Evaluator:
    roles, inner = _roles(function), unbound(function)[0]
    asked = set(roles.values())
    members = {
        "__module__": getattr(inner, "__module__", None) or "builtins",
        "name": short_name(function),
        "function": staticmethod(function),
        "roles": roles,
        "needs_graph": "graph" in asked,
        "needs_truth": bool(asked & {"truth", "labels_true", "labels_pred"}),
        "higher_is_better": getattr(inner, "higher_is_better", True),
    }
    return type(short_name(function), (_Metric,), members)()


def _roles(function: Any) -> dict[str, str]:
    """Map each parameter to its role.

    Unrecognized names are read by position, as (graph, communities) or as (communities).
    """
    declared = parameters(function)
    roles = {x: role for x in declared if (role := _SYNONYMS.get(x, x)) in _ARGUMENTS}
    others = [x for x, each in declared.items() if x not in roles and each.default is each.empty]
    has_answer = bool(set(roles.values()) - {"graph", "truth", "labels_true"})
    free = [role for role in ("graph", "communities") if role not in roles.values()]
    free = [role for role in free if role == "graph" or not has_answer]
    if len(others) > len(free) or not (has_answer or others):
        raise OptionError(
            f"Cannot tell what the metric {short_name(function)} should get. Name its parameters "
            f"from: {', '.join(_ARGUMENTS)}."
        )
    return roles | dict(zip(reversed(others), reversed(free), strict=False))
