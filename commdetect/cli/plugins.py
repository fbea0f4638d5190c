"""``commdetect plugins``. It loads no numerical library."""

from __future__ import annotations

import shutil
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal, get_args, get_origin

import typer

from ..base.errors import OptionError, suggest
from .common import printable

if TYPE_CHECKING:
    from pydantic.fields import FieldInfo

    from ..plugin.contracts import Component
    from ..plugin.registry import Entry

_ABILITIES = (
    ("signed", True, "negative weights"),
    ("multiview", True, "several views"),
    ("features", True, "feature tables"),
    ("takes_ranks", False, "no ranks"),
    ("needs_ranks", True, "needs ranks"),
    ("needs_truth", True, "needs a truth"),
    ("needs_sides", True, "needs a two-mode graph"),
    ("higher_is_better", False, "lower is better"),
    ("downloads", True, "downloads"),
)
_BOUNDS = {"gt": ">", "ge": ">=", "lt": "<", "le": "<="}


def plugins(
    only: Annotated[
        str | None, typer.Argument(help="A kind, such as method, or a component's name.")
    ] = None,
) -> None:
    """List every component with its options, and every plugin that failed to load."""
    from ..plugin.contracts import KINDS
    from ..plugin.registry import registry

    found, lines = registry(), []
    for kind in KINDS:
        entries = {
            name: entry
            for name, entry in found.names(kind).items()
            if only in (None, kind, f"{kind}s", entry.component.name, entry.qualified_name)
        }
        whole_kind = only in (kind, f"{kind}s")
        own = {n: e for n, e in entries.items() if e.component.kind == kind or whole_kind}
        if own or whole_kind:
            lines.append(f"{kind.capitalize()}s")
            lines += [line for name, entry in own.items() for line in _describe(name, entry)]
            if len(own) < len(entries):
                lines += _wrapped(f"Factorizers too: {', '.join(sorted(entries.keys() - own))}.", 2)
            lines.append("")
    failures = [f"{failure.plugin}: {failure.reason}" for failure in found.failures]
    if not lines:
        known = {*KINDS, *(entry.component.name for entry in found.entries)}
        hint = f"{suggest(str(only), known)}{found.failure_notice()}"
        raise OptionError(f"No kind or component is called {only!r}. {hint}")
    for title, problems in (("Name clashes", found.clashes()), ("Failed to load", failures)):
        if problems:
            lines += [title, *(f"  {printable(problem)}" for problem in problems), ""]
    print("\n".join(lines[:-1]))


def _describe(name: str, entry: Entry) -> Iterator[str]:
    from ..plugin.registry import BUILT_IN

    component = entry.component
    tags = abilities(component)
    if entry.provider != BUILT_IN:
        tags.insert(0, f"from {entry.provider} {entry.version}".strip())
    yield from _wrapped(f"{name} ({', '.join(tags)})" if tags else name, 2)
    yield from _wrapped((component.__doc__ or "").strip().split("\n\n")[0], 4)
    for option, field in component.model_fields.items():
        usage = f"--{option.replace('_', '-')} ({allowed_values(field)})"
        yield from _wrapped(f"{usage} {field.description or ''}", 4, hanging=4)


def abilities(component: type[Component]) -> list[str]:
    """Return a phrase for each unusual thing that a component takes or needs."""
    return [text for flag, value, text in _ABILITIES if getattr(component, flag, None) is value]


def allowed_values(field: FieldInfo) -> str:
    """Return an option's default, then its choices or bounds."""
    if field.is_required():
        default = "required"
    else:
        default = "computed" if field.default_factory else f"default {field.default}"
    choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    bounds = [
        f"{sign} {getattr(constraint, bound)}"
        for constraint in field.metadata
        for bound, sign in _BOUNDS.items()
        if getattr(constraint, bound, None) is not None
    ]
    return "; ".join(filter(None, [default, " or ".join(map(str, choices)), " and ".join(bounds)]))


def _wrapped(text: str, indent: int, hanging: int = 0) -> list[str]:
    return textwrap.wrap(
        printable(" ".join(text.split())),
        max(40, min(shutil.get_terminal_size().columns, 100)),
        initial_indent=" " * indent,
        subsequent_indent=" " * (indent + hanging),
        break_on_hyphens=False,
        break_long_words=False,
    )
