"""``commdetect split``, ``merge`` and ``local``."""

from __future__ import annotations

from typing import Annotated, Any

import typer

import commdetect

from .common import (
    ComponentOptions,
    GraphArgument,
    GraphFile,
    LevelOption,
    Outputs,
    RunOptions,
    SavedArgument,
    Steering,
    load_result,
    load_sample,
    printable,
)


def split(
    result: SavedArgument,
    community: Annotated[int, typer.Argument(help="The community's number.")],
    run: RunOptions,
    steering: Steering,
    outputs: Outputs,
    options: ComponentOptions,
    level: LevelOption = None,
) -> None:
    """Divide one community of a saved result. The others keep their ids and names.

    The method runs on its members alone, and --ranks is the number of parts.
    """
    outputs.check(result)
    settings = run.given() | steering.given() | options
    outputs.deliver(load_result(result).split(community, level=level, **settings), level)


def merge(
    result: SavedArgument,
    communities: Annotated[list[int], typer.Argument(help="Two or more community numbers.")],
    outputs: Outputs,
    level: LevelOption = None,
) -> None:
    """Join some communities of a saved result. The others keep their ids and names."""
    outputs.check(result)
    outputs.deliver(load_result(result).merge(communities, level=level), level)


def local(
    graph: GraphArgument,
    members: Annotated[list[str], typer.Argument(help="A node, or several that belong together.")],
    reading: GraphFile,
    options: ComponentOptions,
    expander: Annotated[str, typer.Option(metavar="NAME", help="The algorithm.")] = "growth",
    max_size: Annotated[
        int | None, typer.Option(metavar="N", help="The maximum size; by default 2000.")
    ] = None,
) -> None:
    """List the community around some nodes, one member a line. Try: commdetect local karate 5"""
    from ..data.alignment import as_data

    data = as_data(load_sample(graph, reading, options).graph, **reading.for_detect(graph))
    limit: dict[str, Any] = {} if max_size is None else {"max_size": max_size}
    found = commdetect.local_community(data, members, expander, **options | limit)
    print(*(printable(node) for node in data.nodes if node in found), sep="\n")
