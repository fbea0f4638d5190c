"""``commdetect difference``."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

import commdetect

from ..base.errors import GraphError, OptionError, first_few, suggest
from .common import (
    ComponentOptions,
    RunOptions,
    TableFile,
    check_outputs,
    panel_option,
    printable,
    say,
    write_csv,
)
from .network import NetworkOptions, read_ratings

if TYPE_CHECKING:
    from pandas import DataFrame


def difference(
    ratings: Annotated[
        list[str], typer.Argument(help="Two tables of people by items, or one with --group.")
    ],
    settings: NetworkOptions,
    run: RunOptions,
    reading: TableFile,
    options: ComponentOptions,
    group: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column that tells the two groups apart.")
    ] = None,
    permutations: Annotated[
        int, typer.Option(metavar="N", help="How many random regroupings to test.")
    ] = 1000,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Permute on this Dask cluster.")
    ] = None,
    edges: Annotated[
        str | None,
        panel_option("Writing", "FILE", "A CSV of each edge's two weights and p-values."),
    ] = None,
    nodes: Annotated[
        str | None, panel_option("Writing", "FILE", "A CSV of each item's two communities.")
    ] = None,
) -> None:
    """Test whether the networks of two groups' ratings differ, and where."""

    if len(ratings) != (2 if group is None else 1):
        raise OptionError("Name a table for each of two groups, or one table and --group NAME.")
    check_outputs([edges, nodes], ratings)
    tables = [read_ratings(path, reading, settings, group) for path in ratings]
    groups = list(zip(ratings, tables, strict=True)) if group is None else _groups(tables[0], group)
    estimates = []
    for name, table in groups:
        try:
            estimates.append(settings.estimate(table))
        except (GraphError, OptionError) as error:
            raise type(error)(f"{name}: {error}") from None
    a, b = estimates
    found = commdetect.network_difference(
        a, b, permutations, scheduler=scheduler, **run.given(), **options
    )
    for path, table in (edges, found.edges), (nodes, found.nodes):
        if path is not None:
            write_csv(table, path)
    lines = [f"Group a is {groups[0][0]}, and group b is {groups[1][0]}.", *repr(found).split("\n")]
    print(*map(printable, lines), sep="\n")


def _groups(table: DataFrame, column: str) -> list[tuple[str, DataFrame]]:
    if column not in table:
        raise OptionError(f"There is no column {column!r}. {suggest(column, map(str, table))}")
    groups = list(table.drop(columns=column).groupby(table[column], sort=False))
    if len(groups) != 2:
        values = first_few((value for value, _ in groups), 5)
        raise OptionError(f"--group needs a column with two values, but {column!r} has: {values}.")
    if missing := int(table[column].isna().sum()):
        say(f"Left out for having no {column}: {missing:,} of the {len(table):,} people.")
    return [(f"{column} = {value}", people) for value, people in groups]
