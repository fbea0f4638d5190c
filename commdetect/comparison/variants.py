"""The methods of a comparison, and what each is told about a data set."""

from __future__ import annotations

import inspect
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ..base.errors import OptionError
from ..data.views import Views
from ..detection.plan import make_plan
from ..detection.validation import parse_ranks
from ..plugin.contracts import Component
from ..plugin.guard import blaming
from ..plugin.registry import components, resolve
from .cases import Case
from .choices import Choice, choices, distinct, set_options, spelt

_SHARED_OPTIONS = ("seed", "weight", "layer", "n_jobs", "start", "progress")


@dataclass(frozen=True)
class Call:
    """What a worker needs to run a method on one data set."""

    method: Any
    """A component class, or a plain function."""
    options: Mapping[str, Any]
    ranks: tuple[int, ...] | None = None
    takes_ranks: bool = False
    summed: bool = False
    """Whether it gets the sum of the views, since it takes one graph only."""
    parts: tuple[Component, ...] = ()
    """The configured components, on which the result depends."""


@dataclass(frozen=True)
class Variant:
    """A method with one value for each option."""

    label: str
    method: Any
    options: Mapping[str, Any]

    def call(self, case: Case, ranks: tuple[int, ...] | None) -> Call:
        """Fit the method to a data set, or raise if its options do not."""
        options, data = dict(self.options), case.data
        own_ranks = parse_ranks(options.pop("ranks", None))
        ranks = own_ranks or ranks
        layered = isinstance(data, Views) and len(data.views) > 1 and not data.has_features
        if not is_component(self.method):
            takes = "ranks" in parameters(self.method)
            return Call(self.method, options, ranks if takes else None, takes, layered)

        with blaming(self.method):
            plan = make_plan(self.method, data, ranks, options)
            takes = all(part.takes_ranks for part in plan.parts.values())
            if ranks and not takes:
                if own_ranks:
                    raise OptionError(f"{plan.name} cannot be told ranks. Leave that option out.")
                plan, ranks = make_plan(self.method, data, None, options), None
        summed = layered and not (plan.factorizer or plan.method).multiview
        return Call(self.method, options, ranks, takes, summed, tuple(plan.parts.values()))


def load_variants(methods: Any) -> list[Variant]:
    variants = [_variant(choice) for choice in choices(methods, "method")]
    labels = distinct(variant.label for variant in variants)
    return [replace(variant, label=label) for variant, label in zip(variants, labels, strict=True)]


def is_component(method: Any) -> bool:
    return isinstance(method, type) and issubclass(method, Component)


def parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """Return the parameters that the user has left open."""
    bound = function.keywords if isinstance(function, partial) else {}
    try:
        declared = inspect.signature(function).parameters
    except ValueError:  # Some built-in functions have no signature.
        return {}
    return {name: parameter for name, parameter in declared.items() if name not in bound}


def _variant(choice: Choice) -> Variant:
    subject, options = choice.subject, dict(choice.options)
    if isinstance(subject, str) and "." in subject and subject not in components("method"):
        subject = _imported(subject)
    if callable(subject) and not (is_component(subject) or isinstance(subject, Component)):
        return _function_variant(subject, options, choice.label)

    method, _ = resolve("method", subject)
    name = subject if isinstance(subject, str) else method.name
    options = (set_options(subject) if isinstance(subject, Component) else {}) | options
    if shared := [o for o in options if o in _SHARED_OPTIONS and o not in method.model_fields]:
        raise OptionError(
            f"{name} cannot have its own {shared[0]}: all methods get the same seeds, graph and "
            "one thread. Leave it out, or set seeds or weight for the whole comparison."
        )
    return Variant(choice.label or spelt(name, options), method, options)


def _function_variant(function: Any, options: dict[str, Any], label: str | None) -> Variant:
    inner, bound = function, {}
    if isinstance(function, partial):
        inner, bound = function.func, function.keywords
    name = str(getattr(inner, "__name__", type(inner).__name__)).strip("<>")
    if open_parameters := parameters(function):
        supplied = {key: None for key in ("seed", "ranks") if key in open_parameters}
        try:
            inspect.signature(function).bind(None, **supplied | options)
        except TypeError as error:
            raise OptionError(f"Cannot call {spelt(name, options)} on a graph: {error}.") from None
    return Variant(label or spelt(name, bound | options), function, options)


def _imported(name: str) -> Any:
    try:
        return pkgutil.resolve_name(name)
    except Exception as error:
        raise OptionError(
            f"{name!r} is no method, and cannot be imported as a function: {error}. Write it like "
            "networkx.community.louvain_communities, or see `commdetect plugins`."
        ) from error
