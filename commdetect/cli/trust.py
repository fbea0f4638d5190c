"""``commdetect levels`` and ``commdetect nodes``."""

from __future__ import annotations

from typing import Annotated

from ..base.errors import OptionError
from .common import (
    GraphFile,
    LevelOption,
    SavedArgument,
    check_outputs,
    csv_files,
    load_result,
    panel_option,
    write_csv,
)
from .evaluate import TruthFile
from .printing import print_table

_MAX_NODES = 20
TableOption = Annotated[
    str | None,
    panel_option("Writing", "FILE", "The table as .csv; - for standard output.", "--out", "-o"),
]


def levels(
    result: SavedArgument,
    known: TruthFile,
    attribute: Annotated[
        str | None, panel_option("Truth", "NAME", "A node attribute, in place of a file.")
    ] = None,
    out: TableOption = None,
) -> None:
    """Compare the levels of a saved result, to help you choose one.

    With the known groups of even a few nodes, it shows how well each level agrees with them.
    """
    check_outputs(csv_files(out), [result, known.truth])
    if attribute is not None and known.truth is not None:
        raise OptionError("--truth and --attribute both say what to compare with. Keep one.")
    loaded = load_result(result)
    truth = known.load(loaded.data, GraphFile())
    table = loaded.level_summary(attribute if truth is None else truth)
    if out is not None:
        write_csv(table.reset_index(), out)
        return
    marks = {loaded.runner_up: "runner-up", loaded.best_index: "recommended"}
    shown = table.drop(columns=["recommended", "runner_up"]).reset_index()
    shown = shown.rename(
        columns={"n_communities": "communities", "effective_communities": "effective"}
    )
    shown[""] = [marks.get(depth, "") for depth in table.index]
    print_table(shown)
    if len(table) > 1:
        print(
            "To choose a level: commdetect export SAVED --level N, with --out, --save or --report."
        )


def nodes(result: SavedArgument, level: LevelOption = None, out: TableOption = None) -> None:
    """List each node's confidence, role and outlier score in a saved result."""
    check_outputs(csv_files(out), [result])
    table = load_result(result).node_summary(level).reset_index()
    if out is not None:
        write_csv(table, out)
        return
    shown = table[["node", "community", "confidence", "role", "outlier_score"]]
    print_table(shown.sort_values("confidence", kind="stable").head(_MAX_NODES))
    if len(table) > _MAX_NODES:
        print(f"The {_MAX_NODES} least confident of {len(table):,}. --out FILE.csv lists all.")
