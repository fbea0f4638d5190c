"""``commdetect detect``."""

from __future__ import annotations

from typing import Annotated

import typer

import commdetect

from .common import (
    ComponentOptions,
    GraphArgument,
    GraphFile,
    LevelOption,
    Outputs,
    RunOptions,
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
) -> None:
    """Find the communities of a graph.

    Every option that `commdetect plugins` lists works here too: --method dssnmf --beta 0.02
    """
    outputs.check(graph, start)
    earlier = None if start is None else commdetect.load(start)
    data = load_sample(graph, reading, options).graph
    settings = run.given() | reading.for_detect(graph) | options
    result = commdetect.detect(data, start=earlier, **settings)
    if outputs.streamed:
        for note in result.notes:
            say(note)
    outputs.deliver(result, level, source=graph)
