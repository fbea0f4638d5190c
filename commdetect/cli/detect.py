"""``commdetect detect``."""

from __future__ import annotations

import re
from collections.abc import Hashable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

import commdetect

from ..base.errors import OptionError
from .common import (
    ComponentOptions,
    GraphArgument,
    GraphFile,
    LevelOption,
    Outputs,
    RunOptions,
    Steering,
    is_file,
    load_result,
    panel_option,
    say,
    second_file,
)
from .features import FeatureOptions
from .summary import read_attributes, with_attributes

if TYPE_CHECKING:
    from ..data.graph import Graph
    from ..data.views import Views
    from ..results.result import Result


def detect(
    graph: GraphArgument,
    run: RunOptions,
    steering: Steering,
    outputs: Outputs,
    reading: GraphFile,
    tables: FeatureOptions,
    options: ComponentOptions,
    level: LevelOption = None,
    start: Annotated[
        str | None, typer.Option(metavar="FILE", help="A saved result to continue from.")
    ] = None,
    given: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="Read the communities from this file, and run no method."
        ),
    ] = None,
    known: Annotated[
        str | None,
        panel_option("Steering", "FILE", "Labels of some nodes, laid out as in a truth file."),
    ] = None,
    attributes: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="A table of node attributes, for names and exports."),
    ] = None,
    attributes_sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The sheet with that table, in a workbook.")
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Run on this Dask cluster, from Parquet files."),
    ] = None,
) -> None:
    """Find the communities of a graph.

    Every option that `commdetect plugins` lists works here too: --method dssnmf --beta 0.02
    """
    from ..data.alignment import as_data
    from ..results.result import INPUT_OPTIONS

    outputs.check(graph, start, given, known, attributes, tables.features)
    if scheduler is not None:
        paths = {"start": start, "given": given, "known": known, "attributes": attributes}
        _refuse_on_cluster(paths | vars(tables), reading, outputs)
        columns = {name: x for name, x in reading.given().items() if name != "format"}
        settings = run.given() | steering.given() | columns | options
        _deliver(commdetect.detect(graph, scheduler=scheduler, **settings), outputs, level, graph)
        return
    if "nodes" in options and is_file(graph):
        raise OptionError("--nodes is for generated data. Pass a node table as --attributes FILE.")
    earlier = None if start is None else load_result(start)
    options |= steering.given()
    directed = run.directed
    if earlier is not None and is_file(graph) and not tables.points:
        reading = _read_like(earlier, graph, reading)
        if directed is None and run.method is None:  # Another method inherits no options.
            directed = earlier.options.get("directed")
    data = tables.load(graph, reading, options, directed).graph
    table = None
    if attributes is not None:
        with second_file("--attributes-sheet"):
            layout = {"encoding": reading.encoding or "utf-8", "sheet": attributes_sheet}
            table = read_attributes(
                attributes, as_data(data, **reading.for_detect(graph)), **layout
            )
    elif attributes_sheet is not None:
        raise OptionError("--attributes-sheet needs a workbook. Add --attributes FILE.")
    settings = run.given() | reading.for_detect(graph) | options
    if given is None:
        if is_file(graph):  # The reader has applied --weight, so do not inherit the start's.
            settings.setdefault("weight", "weight")
        if known is not None:
            settings["known"] = _read_known(known, as_data(data, None))
        result = commdetect.detect(data, start=earlier, **settings)
    else:
        files = (name for name, path in (("start", start), ("known", known)) if path)
        if unused := {*run.given(), *options, *files} - {"seed"}:
            flag = min(unused).replace("_", "-")
            raise OptionError(f"--given runs no method, so --{flag} would do nothing.")
        data = as_data(data, **reading.for_detect(graph))
        result = commdetect.from_labels(data, _read_given(given, data))
    if is_file(graph):  # The reader applied these, and a later --start needs them.
        applied = {
            name: str(value) if isinstance(value, str) else value
            for name, value in reading.given().items()
            if name in INPUT_OPTIONS
        }
        result = replace(result, options={**result.options, **applied})
    if table is not None:
        result = with_attributes(result, table)
    _deliver(result, outputs, level, graph)


def _deliver(result: Result, outputs: Outputs, level: int | None, source: str) -> None:
    if outputs.streamed:
        for note in result.notes:
            say(note)
    outputs.deliver(result, level, source=source)


def _refuse_on_cluster(others: dict[str, Any], reading: GraphFile, outputs: Outputs) -> None:
    """Refuse the options that need the edges on this machine, or that are for text files."""
    from ..results.result import INPUT_OPTIONS

    refused = [name.replace("_", "-") for name, value in others.items() if value]
    refused += [
        name
        for name, value in reading.given().items()
        if name not in INPUT_OPTIONS and (name, value) != ("format", "parquet")
    ]
    refused += ["report"] if outputs.report else []
    if (outputs.out or "").lower().rpartition(".")[2] in ("graphml", "gexf"):
        refused.append(f"out {outputs.out}")
    if refused:
        raise OptionError(f"--{refused[0]} does not work with --scheduler. Leave one of them out.")


def _read_like(earlier: Result, path: str, reading: GraphFile) -> GraphFile:
    """Let the roles of the columns default to the earlier result's, where the file has them."""
    from ..data.graph import Graph
    from ..data.tabular.names import Unstated
    from ..detection.reading import carried_over, end_options
    from ..files.reading.graphs import takes_bipartite

    typed, options = reading.given(), end_options(earlier.options, earlier.data)
    defaults = carried_over(options, typed)
    if not takes_bipartite(path, reading.format, reading.encoding):
        defaults.pop("bipartite", None)
    if typed.get("weight") or typed.get("layer"):
        defaults.pop("columns", None)
    if "columns" not in typed:
        defaults["weight"] = options["weight"] or "none"
        defaults["layer"] = "none" if isinstance(earlier.data, Graph) else options["layer"]
    defaults = {name: Unstated(x) if isinstance(x, str) else x for name, x in defaults.items()}
    return replace(reading, **{name: x for name, x in defaults.items() if name not in typed})


@second_file()
def _read_given(path: str, data: Graph | Views) -> dict[Hashable, list[Hashable]]:
    """Return each node's labels. Whole numbers are read as such, so that they become ids."""
    from ..files.reading.truths import read_groups

    groups = read_groups(path, data)
    are_numbers = all(re.fullmatch("0|[1-9][0-9]*", str(label)) for label in groups)
    labels: dict[Hashable, list[Hashable]] = {}
    for label, members in groups.items():
        for node in members:
            labels.setdefault(node, []).append(int(str(label)) if are_numbers else label)
    return labels


@second_file()
def _read_known(path: str, data: Graph | Views) -> dict[Hashable, Hashable]:
    from ..files.reading.truths import read_groups

    labels: dict[Hashable, Hashable] = {}
    for label, members in read_groups(path, data).items():
        for node in members:
            if labels.setdefault(node, label) != label:
                raise OptionError(
                    f"{path} labels {node!r} both {labels[node]!r} and {label!r}. "
                    "--known takes one label for each node."
                )
    return labels
