"""``commdetect detect``."""

from __future__ import annotations

from typing import Annotated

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
    load_result,
    load_sample,
    say,
)


def detect(
    graph: GraphArgument,
    run: RunOptions,
    outputs: Outputs,
    reading: GraphFile,
    options: ComponentOptions,
    level: LevelOption = None,
    start: Annotated[
        str | None, typer.Option(metavar="FILE", help="A saved result to continue from.")
    ] = None,
    given: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Another tool's communities, in place of a method's."),
    ] = None,
) -> None:
    """Find the communities of a graph.

    Every option that `commdetect plugins` lists works here too: --method dssnmf --beta 0.02
    """
    from ..data.alignment import as_data

    outputs.check(graph, start, given)
    earlier = None if start is None else load_result(start)
    data = load_sample(graph, reading, options, run.directed).graph
    settings = run.given() | reading.for_detect(graph) | options
    if given is None:
        result = commdetect.detect(data, start=earlier, **settings)
    else:
        unused = {*run.given(), *options, *(["start"] if start else [])} - {"seed"}
        if unused:
            raise OptionError(f"--given runs no method, so --{min(unused)} would do nothing.")
        data = as_data(data, **reading.for_detect(graph))
        result = commdetect.from_labels(data, commdetect.read_truth(given, data.nodes))
    if outputs.streamed:
        for note in result.notes:
            say(note)
    outputs.deliver(result, level, source=graph)
