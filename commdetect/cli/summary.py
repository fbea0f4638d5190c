"""``commdetect summary``."""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..base.errors import FileError, OptionError
from .common import (
    STANDARD_STREAM,
    LevelOption,
    SavedArgument,
    TableFile,
    check_outputs,
    literal,
    load_result,
    panel_option,
    say,
)
from .printing import print_summary

if TYPE_CHECKING:
    from pandas import DataFrame

    from ..data.graph import Graph
    from ..data.node_tables import NodeTable
    from ..data.views import Views
    from ..results.result import Result

_GRAPH_FORMATS = (".graphml", ".gexf")


def summary(
    result: SavedArgument,
    reading: TableFile,
    level: LevelOption = None,
    attributes: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="A table of node attributes, with one row for each node."
        ),
    ] = None,
    names: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="A table with the columns community and name."),
    ] = None,
    top: Annotated[
        int, typer.Option(metavar="N", help="How many leaders and attributes to list.")
    ] = 5,
    significance: Annotated[
        bool, typer.Option("--significance", help="Add each community's stability and p-value.")
    ] = False,
    out: Annotated[
        str | None,
        panel_option(
            "Writing",
            "FILE",
            "The table as .csv (- for standard output), or the graph of communities as .graphml "
            "or .gexf.",
            *("--out", "-o"),
        ),
    ] = None,
    save: Annotated[
        str | None, panel_option("Writing", "FILE", "The result with these names and attributes.")
    ] = None,
) -> None:
    """Describe each community of a saved result: its size, density, leaders and attributes.

    To rename communities, write the table with --out, edit it, and pass it as --names.
    """
    to_file = None if out == STANDARD_STREAM else out
    if to_file and Path(to_file).suffix.lower() not in (".csv", *_GRAPH_FORMATS):
        raise FileError(f"Cannot tell how to write {out}. End it in .csv, .graphml or .gexf.")
    check_outputs([to_file, save], [result, attributes, names])
    if reading.header is not None:
        raise OptionError("These tables always have a header. Leave --header out.")
    loaded = load_result(result)
    if attributes is not None:
        table = read_attributes(attributes, loaded.data, **reading.given())
        loaded = with_attributes(loaded, table)
        for sentence in table.unmatched():
            say(sentence)
    if names is not None:
        loaded = loaded.rename(_names(names, loaded, level, reading), level)
    if save is not None:
        loaded.save(save)
    described = loaded.summary(level, top=top, significance=significance)
    if out is not None:
        _write(loaded, level, described, out)
    if out != STANDARD_STREAM:
        print_summary(described)
    for written in filter(None, [save, to_file]):
        say(f"Wrote {written}")


def read_attributes(path: str, data: Graph | Views, **reading: Any) -> NodeTable:
    """Read a table of attributes, and find the node of each row."""
    from ..data.ids import NodeIndex
    from ..data.node_tables import NodeTable
    from ..files.reading.keyed import read_keyed_table

    index = NodeIndex.of(data)
    return NodeTable.of(read_keyed_table(path, index, **reading), index, path)


def with_attributes(result: Result, table: NodeTable) -> Result:
    """Return the result with these node attributes added, and any notes about them."""
    data = table.describe(result.data)
    return replace(result, data=data, notes=(*result.notes, *data.notes[len(result.data.notes) :]))


def _names(path: str, result: Result, level: int | None, reading: TableFile) -> dict[Any, str]:
    """Return the names that differ from the present ones, so that the others stay automatic."""
    from ..files.reading.keyed import read_text_table

    table = read_text_table(path, **reading.given())
    if table.columns[0] != "community" or "name" not in table:
        raise OptionError(f"{path} needs the column community first, and a column called name.")
    present = dict(enumerate(result.profiles(level).names))
    typed = {literal(str(key)): name for key, name in table[["community", "name"]].to_numpy()}
    return {number: name for number, name in typed.items() if name != present.get(number)}


def _write(result: Result, level: int | None, described: DataFrame, out: str) -> None:
    import networkx

    from ..base.atomic import replacing
    from ..files.tables import csv_text, write_table
    from ..results.summary import flattened

    if (suffix := Path(out).suffix.lower()) in _GRAPH_FORMATS:
        graph = result.community_graph(level)
        for name in described.columns.intersection(["stability", "p_value"]):
            networkx.set_node_attributes(graph, described[name].dropna().to_dict(), name)
        with replacing(out) as draft:
            getattr(networkx, f"write_{suffix[1:]}")(graph, draft)
        return
    table = flattened(described).reset_index()
    if out == STANDARD_STREAM:
        sys.stdout.write(csv_text(table))
    else:
        write_table(table, out)
