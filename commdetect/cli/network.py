"""``commdetect network``."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

import commdetect

from ..base.errors import FileError, GraphError, OptionError
from .common import (
    ComponentOptions,
    LevelOption,
    Outputs,
    RunOptions,
    TableFile,
    check_outputs,
    is_file,
    literal,
    panel_option,
    printable,
    say,
    write_csv,
)

if TYPE_CHECKING:
    from pandas import DataFrame

    from ..ratings.network import Estimate
    from ..resampling import Stability

_MAX_BRIDGES = 5
_LISTS = ("items", "exclude", "missing_codes", "scale", "reverse_keyed")
_PYTHON_OPTION = re.compile(rf"\b({'|'.join(_LISTS)}|missing|gamma|n)=(?:\[(.*?)\](?=[ .]))?")


@dataclass(frozen=True)
class NetworkOptions:
    """The options of :func:`partial_correlation_network`."""

    correlation: Annotated[
        str, panel_option("Network", "NAME", "pearson, spearman or polychoric.")
    ] = "pearson"
    gamma: Annotated[
        float, panel_option("Network", "X", "How much the EBIC favours few edges.")
    ] = 0.5
    regularize: Annotated[
        bool, panel_option("Network", "", "Whether to use the graphical lasso.")
    ] = True
    n: Annotated[
        int | None,
        panel_option("Network", "N", "The sample size of a correlation matrix.", "--n", "-n"),
    ] = None
    missing: Annotated[str, panel_option("Network", "NAME", "listwise or pairwise.")] = "listwise"
    missing_codes: Annotated[
        str | None,
        panel_option("Network", "X,X", "Values that mean no answer: 99,refused; or none."),
    ] = None
    scale: Annotated[
        str | None,
        panel_option("Network", "WORDS", "Answers in words, lowest first: no,some,much."),
    ] = None
    items: Annotated[
        str | None, panel_option("Network", "NAMES", "The only columns to use: a,b,c.")
    ] = None
    exclude: Annotated[
        str | None, panel_option("Network", "NAMES", "Columns to leave out: age,sex.")
    ] = None
    reverse_keyed: Annotated[
        str | None,
        panel_option(
            "Network", "NAMES", "The reverse-keyed items, or none. By default they are detected."
        ),
    ] = None

    def needs_numbers(self, column: str) -> bool:
        """Whether this column is an item, so that text in it is an error."""
        chosen = self.items is None or column in _names(self.items, [column])
        return chosen and self.scale is None and column not in _names(self.exclude or "", [column])

    def estimate(self, table: DataFrame) -> Estimate:
        from ..ratings.network import estimate

        given = {name: value for name, value in vars(self).items() if value is not None}
        for name in given.keys() & _LISTS:
            given[name] = _names(given[name], table.columns)
        try:
            return estimate(table, **given)
        except (GraphError, OptionError) as error:
            message = str(error).replace("regularize=False", "--no-regularize")
            raise type(error)(_PYTHON_OPTION.sub(_as_flag, message)) from None


def network(
    ratings: Annotated[
        str,
        typer.Argument(
            help="A table with people as rows and items as columns, a correlation matrix (with "
            "--n), - for standard input, or the data set questionnaire."
        ),
    ],
    settings: NetworkOptions,
    run: RunOptions,
    outputs: Outputs,
    reading: TableFile,
    options: ComponentOptions,
    level: LevelOption = None,
    runs: Annotated[
        int,
        panel_option("Stability", "N", "Resample the people N times.", "--stability", "--runs"),
    ] = 0,
    scheduler: Annotated[
        str | None, panel_option("Stability", "ADDRESS", "Resample on this Dask cluster.")
    ] = None,
    edges: Annotated[
        str | None,
        panel_option("Writing", "FILE", "A CSV of the edges, with raw signs and any intervals."),
    ] = None,
    nodes: Annotated[
        str | None,
        panel_option("Writing", "FILE", "A CSV of each item's keying, bridging and stability."),
    ] = None,
) -> None:
    """Estimate a partial-correlation network from ratings, and find its communities.

    Try: commdetect network questionnaire --stability 100 --report out.html
    """
    if scheduler is not None and not runs:
        raise OptionError("--scheduler is for resampling. Add --stability 100, or leave it out.")
    outputs.check(ratings)
    files = None if outputs.streamed else outputs.out, outputs.save, outputs.report
    check_outputs([*files, edges, nodes], [ratings])
    estimated = settings.estimate(read_ratings(ratings, reading, settings))
    stability = None
    if runs:
        stability = commdetect.stability(
            estimated, runs, scheduler=scheduler, **run.given(), **options
        )
        result = stability.result
    else:
        result = commdetect.detect(estimated.network, **run.given(), **options)

    from ..ratings.tables import edge_weights, node_table

    items = node_table(estimated.network, result, level, stability)
    for path, table in (edges, edge_weights(estimated.network, stability)), (nodes, items):
        if path is not None:
            write_csv(table, path)
    outputs.deliver(result, level, stability, source=ratings)
    findings = list(_findings(items, stability))
    if outputs.streamed:
        for line in (*result.notes, *findings):
            say(line)
    elif findings:
        print("", *map(printable, findings), sep="\n")


def read_ratings(
    source: str, reading: TableFile, settings: NetworkOptions, group: str | None = None
) -> DataFrame:
    def wanted(column: str) -> bool:
        return column != group and settings.needs_numbers(column)

    if is_file(source):
        from ..files.reading import read_table

        codes = _names(settings.missing_codes or "")
        return read_table(source, **reading.given(), missing_codes=codes, wanted=wanted)
    if source not in commdetect.components("dataset"):
        raise FileError(
            f"There is no file called {source}. For an example, try: commdetect network "
            "questionnaire"
        )
    table = commdetect.load_dataset(source).ratings
    if table is None:
        raise OptionError(f"The data set {source} has no ratings. Use: commdetect detect {source}")
    return table


def _names(text: str, columns: Container[str] = ()) -> list[str]:
    """Split a list at its commas, unless the whole of it is a column's name."""
    if text in columns:
        return [text]
    return [] if literal(text) is None else [n.strip() for n in text.split(",") if n.strip()]


def _as_flag(option: re.Match[str]) -> str:
    values = "" if option[2] is None else option[2] or "none"
    flag = f"--{option[1].replace('_', '-')}"
    return flag if option[1] == "scale" and not values else f"{flag} {values}"


def _findings(items: DataFrame, stability: Stability | None) -> Iterator[str]:
    for measure in ("shared_membership", "bridge_strength"):
        top = items[items[measure] >= 0.005].nlargest(_MAX_BRIDGES, measure)
        if len(top):
            names = (f"{row['node']} {row[measure]:.2f}" for _, row in top.iterrows())
            yield f"Bridge nodes by {measure.replace('_', ' ')}: {', '.join(names)}"
    if stability is not None:
        yield from repr(stability).split("\n")
