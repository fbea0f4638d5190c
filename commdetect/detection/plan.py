"""Resolves a method and its options into configured components, before anything runs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from ..base.errors import OptionError, suggest
from ..data.ids import NodeIndex
from ..plugin.contracts import (
    KINDS,
    Algorithm,
    Assigner,
    Factorizer,
    Initializer,
    Method,
    Preset,
    Stages,
)
from ..plugin.discovery import RUN_OPTIONS
from ..plugin.foreign import is_foreign
from ..plugin.guard import blaming
from ..plugin.registry import components, configure, fault, registry, resolve
from ..results.result import INPUT_OPTIONS
from .demands import Demands, known_labels
from .foreign import as_method

if TYPE_CHECKING:
    from ..data.graph import Graph
    from ..data.views import Views

STAGES = ("factorizer", "assigner", "initializer")
"""An option goes to the method if it declares it, and otherwise to the first of these stages that
does. A prefix, as in ``assigner__ratio``, selects the stage."""
_METHOD_PREFIX = "method:"
"""The prefix that selects a method as the initializer, if an initializer has the same name."""


@dataclass(frozen=True)
class Plan:
    """The components of one run. A whole algorithm has no stages."""

    method: Method | Preset | Factorizer
    factorizer: Factorizer | None = None
    assigner: Assigner | None = None
    initializer: Initializer | Method | Preset | Factorizer | None = None

    demands: Demands = field(default_factory=Demands)

    @property
    def fitters(self) -> list[Algorithm]:
        """The components that find the communities."""
        return [part for part in (self.factorizer or self.method, self.initializer) if part]

    @property
    def name(self) -> str:
        return registry().name_of(type(self.method))

    @property
    def fitter_name(self) -> str:
        """The name of the factorizer, or of the whole algorithm."""
        return registry().name_of(type(self.factorizer or self.method))

    @property
    def parts(self) -> dict[str, Algorithm]:
        """The components by role, in the order in which they claim options."""
        found = {role: getattr(self, role) for role in ("method", *STAGES)}
        if self.method is self.factorizer:
            del found["method"]
        return {role: part for role, part in found.items() if part is not None}

    def options(self) -> dict[str, Any]:
        """Return every stage and option, defaults included, as :func:`detect` takes them."""
        parts = self.parts
        found: dict[str, Any] = {
            role: _name_in(role, part) for role, part in parts.items() if part is not self.method
        }
        for role, part in parts.items():
            for option, value in part:
                is_taken = option in found or option in INPUT_OPTIONS
                found[f"{role}__{option}" if is_taken else option] = value
        return found | self.demands.given


def make_plan(
    method: Any, data: Graph | Views, ranks: tuple[int, ...] | None, options: Mapping[str, Any]
) -> Plan:
    """Configure ``method``. ``options`` may name the three stages, and any of their options."""
    if is_foreign(method):
        unset = [name for name in Demands.model_fields if options.get(name) is None]
        options = {name: value for name, value in options.items() if name not in unset}
        method, options = as_method(method, options)
    router = _Router(options)
    chosen = {role: choice for role in STAGES if (choice := router.take(role)) is not None}
    whole = router.build("method", method)

    if isinstance(whole, Method):
        if chosen:
            role = next(iter(chosen))
            raise OptionError(
                f"{whole.name} is a whole algorithm, so it takes no {role}. Leave {role}= out, "
                "or use a method with stages, such as auto or dssnmf."
            )
        plan = Plan(whole)
    else:
        if isinstance(whole, Preset):
            stages = _stages_of(whole, data)
            factorizer = router.build("factorizer", chosen.get("factorizer", stages.factorizer))
        elif "factorizer" in chosen:
            raise OptionError(f"{whole.name} is a factorizer already. Leave factorizer= out.")
        else:
            stages, factorizer = Stages(whole), whole
        plan = _staged(whole, factorizer, stages, chosen, ranks, router)
    # A component's own option of the same name comes first.
    plan = replace(plan, demands=router.demands(data))
    router.require_all_used(plan.name)
    return plan


def _stages_of(preset: Preset, data: Graph | Views) -> Stages:
    with blaming(preset):
        stages = preset.stages(data)
    if not isinstance(stages, Stages):
        raise fault(preset, f"returned a {type(stages).__name__}, not commdetect.Stages.")
    return stages


def _staged(
    method: Preset | Factorizer,
    factorizer: Factorizer,
    stages: Stages,
    chosen: Mapping[str, Any],
    ranks: tuple[int, ...] | None,
    router: _Router,
) -> Plan:
    assigner_choice = chosen.get("assigner", stages.assigner or factorizer.default_assigner)
    assigner = router.build("assigner", assigner_choice)
    with blaming(factorizer):
        usual = factorizer.default_initializer(ranks)
    if usual is None:
        if "initializer" in chosen:
            raise OptionError(
                f"{factorizer.name} makes its own start, so it takes no initializer. "
                "Leave initializer= out."
            )
        return Plan(method, factorizer, assigner)
    choice = chosen.get("initializer", stages.initializer or usual)
    return Plan(method, factorizer, assigner, router.build("initializer", choice))


def _resolve(role: str, choice: Any) -> tuple[Any, dict[str, Any]]:
    """Resolve the component for a role. Any method can be used as an initializer."""
    if role == "initializer" and is_foreign(choice):
        choice = as_method(choice, {})[0]
    if role == "initializer" and isinstance(choice, str):
        name = choice.removeprefix(_METHOD_PREFIX)
        if name in components("method") and choice not in components(role):
            return resolve("method", name)
    given = choice if isinstance(choice, type) else type(choice)
    is_method = role == "initializer" and issubclass(given, (*KINDS["method"], Factorizer))
    return resolve("method" if is_method else role, choice)


def _name_in(role: str, part: Algorithm) -> str:
    name = registry().name_of(type(part))
    return _METHOD_PREFIX + name if role != part.kind and name in components(role) else name


class _Router:
    """Hands each option to the first component that declares it."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._left = dict(options)
        self._known = set(RUN_OPTIONS)

    def take(self, option: str) -> Any:
        return self._left.pop(option, None)

    def build(self, role: str, choice: Any) -> Any:
        component, values = _resolve(role, choice)
        prefix = role if role in STAGES else component.kind
        if role in STAGES:
            self._known.add(role)
        for option in component.model_fields:
            self._known.add(option)
            for key in (f"{prefix}__{option}", option):
                if key in self._left:
                    values[option] = self._left.pop(key)
                    break
        return configure(component, values)

    def demands(self, data: Graph | Views) -> Demands:
        self._known.update(Demands.model_fields)
        given = {name: self.take(name) for name in Demands.model_fields}
        if given["known"] is not None:
            given["known"] = known_labels(given["known"], NodeIndex.of(data))
        return configure(
            Demands, {name: value for name, value in given.items() if value is not None}
        )

    def require_all_used(self, method: str) -> None:
        if self._left:
            option = next(iter(self._left))
            raise OptionError(f"{method} has no option {option!r}. {suggest(option, self._known)}")
