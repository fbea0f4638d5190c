"""The methods of a comparison, and how each is configured for a data set."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..base.errors import OptionError
from ..data.graph import Graph
from ..data.views import Views, graph_of
from ..detection.foreign import adapt
from ..detection.plan import make_plan
from ..detection.validation import parse_ranks
from ..plugin.contracts import Algorithm, Component
from ..plugin.foreign import imported, is_foreign, short_name, unbound
from ..plugin.guard import blaming
from ..plugin.registry import resolve
from .cases import Case
from .choices import Choice, choices, distinct, set_options, spelt

_SHARED_OPTIONS = ("seed", "weight", "layer", "n_jobs", "start", "progress")


@dataclass(frozen=True)
class Call:
    """What a worker needs to run a method on one data set."""

    method: Any
    """A component class, a plain function, or another library's class or estimator."""
    options: Mapping[str, Any]
    ranks: tuple[int, ...] | None = None
    takes_ranks: bool = False
    multiview: bool = True
    features: bool = True
    parts: tuple[Algorithm, ...] = ()
    """The configured components, on which the result depends."""

    def input(self, data: Graph | Views) -> Graph | Views:
        """Return as much of the data as the method takes."""
        if not self.features:
            data = _without_tables(data)
        return data if self.multiview else graph_of(data)

    def notes(self, data: Graph | Views) -> list[str]:
        """Say what :meth:`input` does to the data."""
        if not isinstance(data, Views):
            return []
        notes, n_graphs = [], sum(view.is_graph for view in data.views)
        if data.has_features and not self.features:
            graph = "the graph alone" if n_graphs else "their graph of nearest neighbours"
            notes.append(f"It takes no features, and ran on {graph}.")
        if n_graphs > 1 and not (self.multiview and self.parts):
            notes.append("The layers were summed into one graph.")
        return notes


def _without_tables(data: Graph | Views) -> Graph | Views:
    if isinstance(data, Graph) or not data.has_features:
        return data
    graphs = tuple(view for view in data.views if view.is_graph)
    return replace(data, views=graphs) if len(graphs) > 1 else data.graph


@dataclass(frozen=True)
class Variant:
    """A method with one value for each option."""

    label: str
    method: Any
    options: Mapping[str, Any]

    def call(self, case: Case, ranks: tuple[int, ...] | None) -> Call:
        """Configure the method for a data set, or raise if its options do not suit it."""
        options = dict(self.options)
        asked = options.pop("ranks", None)
        own_ranks = parse_ranks(
            case.true_count if isinstance(asked, str) and asked == "truth" else asked
        )
        if is_component(self.method):
            call = self._component_call(case.data, own_ranks or ranks, options)
        else:
            adapter = adapt(self.method, options)
            takes, features = adapter.takes_ranks, adapter.takes_features
            ranks = own_ranks or parse_ranks(adapter.own_ranks) or ranks
            call = Call(self.method, options, ranks if takes else None, takes, features, features)
        if own_ranks and not call.takes_ranks:
            raise OptionError(f"{self.label} does not take ranks. Leave that option out.")
        return call

    def _component_call(
        self, data: Graph | Views, ranks: tuple[int, ...] | None, options: dict[str, Any]
    ) -> Call:
        with blaming(self.method):
            plan = make_plan(self.method, data, ranks, options)
            takes = all(part.takes_ranks for part in plan.parts.values())
            if ranks and not takes:
                plan, ranks = make_plan(self.method, data, None, options), None
        fitter, parts = plan.factorizer or plan.method, tuple(plan.parts.values())
        return Call(self.method, options, ranks, takes, fitter.multiview, fitter.features, parts)


def load_variants(methods: Any) -> list[Variant]:
    variants = [_variant(choice) for choice in choices(methods, "method")]
    labels = distinct(variant.label for variant in variants)
    return [replace(variant, label=label) for variant, label in zip(variants, labels, strict=True)]


def is_component(method: Any) -> bool:
    return isinstance(method, type) and issubclass(method, Component)


def _variant(choice: Choice) -> Variant:
    subject, options = imported("method", choice.subject), dict(choice.options)
    if is_foreign(subject):
        adapt(subject, {name: value for name, value in options.items() if name != "ranks"})
        label = choice.label or spelt(short_name(subject), unbound(subject)[1] | options)
        return Variant(label, subject, options)

    method, _ = resolve("method", subject)
    name = subject if isinstance(subject, str) else method.name
    options = (set_options(subject) if isinstance(subject, Component) else {}) | options
    if shared := [o for o in options if o in _SHARED_OPTIONS and o not in method.model_fields]:
        raise OptionError(
            f"{name} cannot have its own {shared[0]}: all methods get the same seeds, graph and "
            "one thread. Leave it out, or set seeds or weight for the whole comparison."
        )
    return Variant(choice.label or spelt(name, options), method, options)
