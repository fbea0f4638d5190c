"""Markdown tables of the registered components and their options."""

import inspect
import re
from collections.abc import Iterable, Sequence

import commdetect
from commdetect.cli.plugins import abilities, allowed_values

PAGES = {
    "methods": ("Methods and their options", ["method"]),
    "stages": (
        "Stages and their options",
        ["initializer", "factorizer", "assigner", "smoother", "assessor", "expander"],
    ),
    "metrics": ("Metrics and their options", ["evaluator"]),
    "data-sets": ("Data sets and their options", ["dataset"]),
}
"""The title of each page, and the kinds of component on it."""


def overview(page: str) -> str:
    """Return a table with a row for each component of a page, linked to its options."""
    _, kinds = PAGES[page]
    rows = []
    for kind in kinds:
        for name, component in sorted(commdetect.components(kind).items()):
            notes = [kind] if len(kinds) > 1 else []
            link = f"[`{name}`](#{kind}-{name})"
            rows.append([link, _summary(component), ", ".join([*notes, *abilities(component)])])
    return _table(["Name", "What it is", "Notes"], rows)


def details(page: str) -> str:
    """Return a page with a section for each component."""
    title, kinds = PAGES[page]
    blocks = [f"# {title}"]
    for kind in kinds:
        for name, component in sorted(commdetect.components(kind).items()):
            heading = f"`{name}` ({kind})" if len(kinds) > 1 else f"`{name}`"
            blocks += [f"({kind}-{name})=\n## {heading}", *_description(component)]
    return "\n\n".join(blocks) + "\n"


def _summary(component: type[commdetect.Component]) -> str:
    return inspect.cleandoc(component.__doc__).partition("\n\n")[0]


def _description(component: type[commdetect.Component]) -> list[str]:
    blocks = [f"```{{eval-rst}}\n{inspect.cleandoc(component.__doc__)}\n```"]
    if credit := getattr(component, "credit", ""):
        blocks.append(f"Source: {credit}.")
    rows = [
        [f"`{option}`", _unbroken(allowed_values(field)), field.description or ""]
        for option, field in component.model_fields.items()
    ]
    if rows:
        blocks.append(_table(["Option", "Values", "Meaning"], rows))
    if issubclass(component, commdetect.Preset | commdetect.Factorizer):
        blocks.append("The options of [the stages](stages.md) that run with it apply too.")
    return blocks


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(_cell, line)) + " |" for line in lines)


def _cell(text: str) -> str:
    return text.replace("\n", " ").replace("|", "\\|")


def _unbroken(values: str) -> str:
    """Keep a bound such as "> 0" on one line."""
    return re.sub(r"([<>]=?) ", "\\1\N{NO-BREAK SPACE}", values)
