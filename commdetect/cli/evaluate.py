"""``commdetect evaluate``."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import commdetect

from ..base.errors import OptionError
from .common import (
    ComponentOptions,
    GraphFile,
    LevelOption,
    RunOptions,
    Steering,
    is_file,
    load_result,
    load_sample,
    panel_option,
    printable,
    say,
    second_file,
)
from .features import FeatureOptions

if TYPE_CHECKING:
    from ..data.graph import Graph
    from ..data.views import Views
    from ..results.result import Result


@dataclass(frozen=True)
class TruthFile:
    """The options of :func:`read_truth`."""

    truth: Annotated[
        str | None,
        panel_option(
            "Truth",
            "FILE",
            "Known communities, a saved result, or a data set's name. By default a data set's own.",
        ),
    ] = None
    truth_format: Annotated[
        str | None,
        panel_option(
            "Truth", "NAME", "What each line is: groups (a community) or members (a node)."
        ),
    ] = None
    truth_column: Annotated[
        str | None,
        panel_option("Truth", "NAME", "The column (or its number) or attribute with communities."),
    ] = None
    truth_header: Annotated[
        bool | None, panel_option("Truth", "", "Whether its first row names the columns.")
    ] = None
    truth_delimiter: Annotated[str | None, panel_option("Truth", "CHAR", "Its separator.")] = None
    truth_sheet: Annotated[str | None, panel_option("Truth", "NAME", "Its workbook's sheet.")] = (
        None
    )

    def load(self, data: Graph | Views, reading: GraphFile) -> Any:
        """Return the truth, matching its nodes to the graph's by their text."""
        given = {k.removeprefix("truth_"): v for k, v in vars(self).items() if v is not None}
        source = given.pop("truth", None)
        if source is None:
            if given:
                raise OptionError(f"--truth-{next(iter(given))} needs a file. Add --truth FILE.")
            return None
        nodes = data.nodes
        if _is_result(source):
            groups: Any = load_result(source)
            if not set(groups.nodes).isdisjoint(nodes):
                return groups
            groups = groups.communities
        elif is_file(source):
            shared = {k: v for k, v in reading.given().items() if k in ("encoding", "comments")}
            with second_file("--truth-sheet"):
                return commdetect.read_truth(source, data, **given, **shared)
        elif (groups := load_sample(source, GraphFile()).truth) is None:
            raise OptionError(f"The data set {source} has no known communities. Name a file.")
        named = {str(node): node for node in nodes}
        return [{named.get(str(node), node) for node in group} for group in groups]


def evaluate(
    subject: Annotated[
        str, typer.Argument(help="A saved result; or a graph file or data set to run a method on.")
    ],
    known: TruthFile,
    run: RunOptions,
    steering: Steering,
    reading: GraphFile,
    tables: FeatureOptions,
    options: ComponentOptions,
    metrics: Annotated[
        list[str] | None,
        typer.Option(
            "--metrics", "--metric", metavar="A,B", help="The metrics; by default all that apply."
        ),
    ] = None,
    level: LevelOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")] = False,
) -> None:
    """Score communities against their graph, and against known communities.

    Try: commdetect evaluate karate --method leiden
    """
    from ..data.alignment import as_data

    options |= steering.given()
    evaluators = _take_evaluators(metrics, options)
    if _is_result(subject):
        unused = replace(reading, encoding=None, comments=None).given() | tables.given() | options
        unused |= {k: v for k, v in run.given().items() if (k, v) != ("seed", 0)}
        if unused:
            name = next(iter(unused)).replace("_", "-")
            raise OptionError(f"{subject} is a finished result, so --{name} would do nothing.")
        result = load_result(subject)
        truth = known.load(result.data, reading)
    else:
        sample = tables.load(subject, reading, options, run.directed)
        data = as_data(sample.graph, **reading.for_detect(subject))
        truth = known.load(data, reading) or sample.truth
        result = commdetect.detect(data, **run.given(), **options)

    scores = commdetect.evaluate(result, truth, evaluators, level)
    for line in (*result.notes, _heading(result, level)):
        say(line)
    if as_json:
        print(json.dumps({name: x if isfinite(x) else None for name, x in scores.items()}))
        return
    for name, score in scores.items():
        shown = f"{score:7.4f}" if isfinite(score) else " undefined"
        print(printable(f"{name:<{max(map(len, scores))}} {shown}"))


def _is_result(source: str) -> bool:
    from ..files.storage import is_saved_result

    return Path(source).is_file() and is_saved_result(source)


def _take_evaluators(metrics: list[str] | None, options: dict[str, Any]) -> list[Any] | None:
    """Configure the named metrics, removing from ``options`` those that they declare."""
    from ..plugin.foreign import imported, is_foreign
    from ..plugin.registry import configure, resolve

    if metrics is None:
        return None
    evaluators, taken = [], set()
    for name in filter(None, map(str.strip, ",".join(metrics).split(","))):
        if is_foreign(function := imported("evaluator", name)):
            evaluators.append(function)
            continue
        component = resolve("evaluator", name)[0]
        own = {key for key in options if key.removeprefix("evaluator__") in component.model_fields}
        values = {key.removeprefix("evaluator__"): options[key] for key in own}
        evaluators.append(configure(component, values))
        taken |= own
    for key in taken:
        del options[key]
    return evaluators


def _heading(result: Result, level: int | None) -> str:
    chosen = result.level(level)
    return f"{result.method}, level {result.levels.index(chosen)}: {chosen.describe()}"
