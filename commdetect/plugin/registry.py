"""Finds components through entry points, and looks them up by name."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic.fields import FieldInfo

from ..base.errors import CommdetectError, OptionError, PluginError, one_line, suggest
from . import hookspecs
from .contracts import KINDS, Component
from .discovery import BASES, announced, check_class

BUILT_IN = hookspecs.PROJECT
SESSION = "registered"
"""The provider of components that arrive through :func:`register`."""
_OTHER_STAGES = {"initializer", "assigner"}

ComponentClass = TypeVar("ComponentClass", bound=type[Component])


@dataclass(frozen=True)
class Entry:
    """A component class and the distribution that provides it."""

    component: type[Component]
    provider: str
    version: str

    @property
    def qualified_name(self) -> str:
        return f"{self.provider}:{self.component.name}"


@dataclass(frozen=True)
class Failure:
    """A plugin that could not be loaded, and why."""

    plugin: str
    reason: str


@dataclass
class Registry:
    """Every known component, and every plugin that failed to load."""

    entries: list[Entry] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)

    @classmethod
    def discover(cls, points: Iterable[EntryPoint]) -> Registry:
        """Load each entry point on its own, so that a broken one stops no other."""
        found = cls()
        for point in points:
            provider, version = (point.dist.name, point.dist.version) if point.dist else ("", "")
            try:
                found.add(announced(point.load()), provider or point.name, version)
            except (Exception, SystemExit) as error:
                reason = str(error) if isinstance(error, PluginError) else one_line(error)
                found.failures.append(Failure(f"{provider or point.name} ({point.value})", reason))
        return found

    def add(self, classes: Iterable[type[Component]], provider: str, version: str) -> None:
        """Add all of a plugin's classes, or none if it uses a name twice."""
        added = [Entry(component, provider, version) for component in classes]
        taken = {(entry.component.kind, entry.qualified_name) for entry in self.entries}
        for entry in added:
            kind, name = key = entry.component.kind, entry.qualified_name
            if key in taken:
                raise PluginError(f"{name} names two {kind}s. Rename one of them.")
            taken.add(key)
        self.entries.extend(added)

    def of_kind(self, kind: str) -> list[Entry]:
        """Return the entries of a kind. A factorizer is a method too, unless one has its name."""
        if kind not in KINDS:
            raise OptionError(f"Unknown kind of component {kind!r}. {suggest(kind, KINDS)}")
        found = [entry for entry in self.entries if entry.component.kind == kind]
        if kind == "method":
            taken = {entry.qualified_name for entry in found}
            found += [e for e in self.of_kind("factorizer") if e.qualified_name not in taken]
        return found

    def names(self, kind: str) -> dict[str, Entry]:
        """Return the entries of a kind under the shortest name that selects each."""
        entries = self.of_kind(kind)
        named = {
            entry.component.name
            if _matching(entries, entry.component.name) == [entry]
            else entry.qualified_name: entry
            for entry in entries
        }
        return dict(sorted(named.items()))

    def find(self, kind: str, name: str) -> Entry:
        """Return the entry that ``name`` or ``distribution:name`` selects."""
        matches = _matching(self.of_kind(kind), name)
        if len(matches) > 1:
            choices = " or ".join(repr(entry.qualified_name) for entry in matches)
            raise OptionError(f"Several plugins provide the {kind} {name!r}. Write {choices}.")
        if not matches:
            stages = {e.component.kind for e in _matching(self.entries, name)} & _OTHER_STAGES
            uses = "".join(f" For the {stage}, pass {stage}={name!r}." for stage in sorted(stages))
            hint = f"{suggest(name, self.names(kind))}{uses}{self.failure_notice()}"
            raise OptionError(f"Unknown {kind} {name!r}. {hint}")
        return matches[0]

    def failure_notice(self) -> str:
        """Return what to add when a name is unknown, since a broken plugin may be the cause."""
        return "".join(f" Plugin {f.plugin} failed to load: {f.reason}" for f in self.failures)

    def clashes(self) -> list[str]:
        """Return a sentence for each component that its bare name does not select."""
        return [
            _clash(kind, entry, self.of_kind(kind))
            for kind in KINDS
            for name, entry in self.names(kind).items()
            if name != entry.component.name
        ]

    def entry_of(self, component: type[Component]) -> Entry:
        """Return a class's entry, or a placeholder for a class that was never registered."""
        known = (entry for entry in self.entries if entry.component is component)
        return next(known, Entry(component, component.__module__, ""))

    def name_of(self, component: type[Component]) -> str:
        """Return the shortest name that selects a class."""
        entries, own = self.of_kind(component.kind), self.entry_of(component)
        is_shadowed = own in entries and _matching(entries, component.name) != [own]
        return own.qualified_name if is_shadowed else component.name


def _matching(entries: list[Entry], name: str) -> list[Entry]:
    matches = [entry for entry in entries if name in (entry.component.name, entry.qualified_name)]
    return [entry for entry in matches if entry.provider == BUILT_IN] or matches


def _clash(kind: str, entry: Entry, entries: list[Entry]) -> str:
    name = entry.component.name
    rivals = " and ".join(e.provider for e in entries if e.component.name == name and e != entry)
    return (
        f"The {kind} {name!r} from {entry.provider} clashes with that from {rivals}. "
        f"Select it as {entry.qualified_name!r}, or rename it."
    )


@cache
def registry() -> Registry:
    """Return this process's registry, discovering plugins on the first call."""
    points = entry_points(group=hookspecs.PROJECT)
    return Registry.discover(sorted(points, key=lambda point: point.value))


def register(component: ComponentClass) -> ComponentClass:
    """Make a component class available by name, without packaging it. Works as a decorator.

    It replaces one of the same name that was registered before, as when a notebook cell is rerun.

    Parameters
    ----------
    component
        The class.

    Returns
    -------
    type
        The same class.
    """
    unregister(check_class(component))
    known = registry().clashes()
    registry().add([component], SESSION, "")
    if new := [clash for clash in registry().clashes() if clash not in known]:
        warnings.warn(" ".join(new), stacklevel=2)
    return component


def unregister(component: type[Component]) -> None:
    """Undo :func:`register` for the class ``component``."""
    key = SESSION, component.kind, component.name
    entries = registry().entries
    entries[:] = [e for e in entries if (e.provider, e.component.kind, e.component.name) != key]


def fault(component: Component | type[Component], problem: str) -> PluginError:
    """Return an error that names the component and the plugin that provides it."""
    owner = component if isinstance(component, type) else type(component)
    provider = registry().entry_of(owner).provider
    return PluginError(f"The {component.kind} {component.name!r} from {provider} {problem}")


def components(kind: str) -> dict[str, type[Component]]:
    """Return the classes of a ``kind`` by name: "method", "initializer", "evaluator" and so on."""
    return {name: entry.component for name, entry in registry().names(kind).items()}


def resolve(kind: str, choice: Any) -> tuple[type[Component], dict[str, Any]]:
    """Return the class, and the options already set, of a name, a class or an instance."""
    if isinstance(choice, str):
        return registry().find(kind, choice).component, {}
    bases = KINDS[kind] + (KINDS["factorizer"] if kind == "method" else ())
    if isinstance(choice, bases):
        options = {name: getattr(choice, name) for name in choice.model_fields_set}
        return check_class(type(choice), bases), options
    known = ", ".join(registry().names(kind))
    given = choice if isinstance(choice, type) else type(choice)
    if issubclass(given, bases):
        return check_class(given, bases), {}
    if issubclass(given, BASES):
        other = f"{kind}={given.__name__} is of the kind {given.kind!r}"
        raise OptionError(f"{other}, not {kind!r}. Choose from: {known}.")
    raise OptionError(f"{kind}={choice!r} is neither a name nor a component. Choose from: {known}.")


def option_fields(component: type[Component]) -> dict[str, FieldInfo]:
    """Return the field of each option, under its name and under any other that it accepts."""
    return {
        name: field
        for option, field in component.model_fields.items()
        for name in getattr(field.validation_alias, "choices", [option])
    }


def configure(component: type[Component], options: Mapping[str, Any]) -> Any:
    """Return an instance, or raise an error that names the faulty option and its value."""
    try:
        return component(**options)
    except ValidationError as error:
        raise OptionError(
            f"{component.name} {_validation_message(component, error, options)}"
        ) from None
    except CommdetectError:
        raise
    except Exception as error:
        raise fault(component, f"cannot be configured: {one_line(error)}") from error


def _validation_message(
    component: type[Component], error: ValidationError, options: Mapping[str, Any]
) -> str:
    first = error.errors()[0]
    option = str(first["loc"][0]) if first["loc"] else ""
    reason = first["msg"].removeprefix("Value error, ").rstrip(".")
    if first["type"] == "extra_forbidden":
        return f"has no option {option!r}. {suggest(option, component.model_fields)}"
    if option not in component.model_fields:
        return f"cannot take these options. {reason}."
    meaning = " ".join((component.model_fields[option].description or "").split())
    if option not in options:
        return f"needs the option {option!r}. {meaning}".strip()
    return f"cannot take {option}={options[option]!r}. {reason}. {meaning}".strip()
