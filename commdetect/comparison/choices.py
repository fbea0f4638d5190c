"""The ways to name a data set or a method, with a grid of options."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from ..base.errors import OptionError
from ..plugin.contracts import Component

_CALL = re.compile(r"(?P<name>.+?)\((?P<options>\s*(?:\w+\s*=.*)?)\)", re.DOTALL)
_WORDS = {"none": None, "true": True, "false": False}


@dataclass(frozen=True)
class Choice:
    """A data set or a method, with options. An option whose value is a list is a grid axis."""

    subject: Any
    options: Mapping[str, Any] = field(default_factory=dict)
    label: str | None = None

    def points(self) -> Iterator[Choice]:
        """Yield a choice for each combination of the listed values."""
        axes = {name: _axis(name, value) for name, value in self.options.items()}
        varied = [name for name, values in axes.items() if len(values) > 1]
        for values in product(*axes.values()):
            options = dict(zip(axes, values, strict=True))
            label = self.label and spelt(self.label, {name: options[name] for name in varied})
            yield Choice(self.subject, options, label)


def choices(given: Any, what: str) -> list[Choice]:
    """Return the grid points of one entry, a list or tuple of entries, or a dict by label."""
    if isinstance(given, Mapping):
        found = [_labelled(str(key), entry, what) for key, entry in given.items()]
    elif isinstance(given, list | tuple | Iterator) and not _has_options(given):
        found = [_choice(entry) for entry in given]
    else:
        found = [] if given is None else [_choice(given)]
    if not found:
        raise OptionError(f"There is no {what} to compare. Name at least one.")
    return [point for choice in found for point in choice.points()]


def spelt(name: str, options: Mapping[str, Any]) -> str:
    """Return a name with its options.

    >>> spelt("dssnmf", {"beta": 0.5, "ranks": (4, 2)})
    'dssnmf(beta=0.5, ranks=(4, 2))'
    """
    listed = ", ".join(f"{option}={plain(value)}" for option, value in options.items())
    return f"{name}({listed})" if listed else name


def plain(value: Any) -> Any:
    """Return an option's value as it belongs in a table."""
    if isinstance(value, Component):
        return spelt(value.name, set_options(value))
    if isinstance(value, type) and issubclass(value, Component):
        return value.name
    return getattr(value, "__name__", value)


def set_options(component: Component) -> dict[str, Any]:
    return {name: value for name, value in component if name in component.model_fields_set}


def distinct(labels: Iterable[str]) -> list[str]:
    """Number the repeats, so that a label never stands for two things."""
    taken: dict[str, None] = {}
    for label in labels:
        unique, count = label, 1
        while unique in taken:
            count += 1
            unique = f"{label} #{count}"
        taken[unique] = None
    return list(taken)


def _labelled(key: str, entry: Any, what: str) -> Choice:
    if what == "method" and isinstance(entry, Mapping):
        return _choice((key, entry))
    return replace(_choice(entry), label=key)


def _has_options(entry: Any) -> bool:
    return (
        isinstance(entry, tuple)
        and len(entry) == 2
        and isinstance(entry[1], Mapping)
        and (isinstance(entry[0], str | Path | Component) or callable(entry[0]))
    )


def _choice(entry: Any) -> Choice:
    if isinstance(entry, Choice):
        return entry
    if _has_options(entry):
        inner = _choice(entry[0])
        return replace(inner, options={**inner.options, **entry[1]})
    if isinstance(entry, str) and "(" in entry and not Path(entry[:255]).exists():
        return _parsed(entry.strip())
    return Choice(entry)


def _parsed(text: str) -> Choice:
    match = _CALL.fullmatch(text)
    if match is None and "=" not in text:
        return Choice(text)
    try:
        call = ast.parse(f"call({match['options']})" if match else "(", mode="eval").body
        if not (match and isinstance(call, ast.Call)):
            raise ValueError(text)
        options = {str(keyword.arg): _value(keyword.value) for keyword in call.keywords}
    except (SyntaxError, ValueError):
        raise OptionError(
            f"Cannot read {text!r}. Write name(option=value, other=[one, two]), and put quotes "
            "around a value that is not one word."
        ) from None
    return Choice(match["name"].strip(), options)


def _value(node: ast.expr) -> Any:
    if isinstance(node, ast.Name):
        return _WORDS.get(node.id, node.id)
    if isinstance(node, ast.List | ast.Tuple):
        values = [_value(element) for element in node.elts]
        return values if isinstance(node, ast.List) else tuple(values)
    return ast.literal_eval(node)


def _axis(name: str, value: Any) -> list[Any]:
    if isinstance(value, np.ndarray) and value.ndim == 1:
        value = value.tolist()
    if not isinstance(value, list | range) or name == "truth":
        return [value]
    if not value:
        raise OptionError(f"The grid for {name} is empty. List at least one value.")
    return [tuple(one) if isinstance(one, list) else one for one in value]
