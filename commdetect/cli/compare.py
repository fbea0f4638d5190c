"""``commdetect compare``."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..base.errors import OptionError
from .common import (
    GraphFile,
    JobsOption,
    Steering,
    check_outputs,
    is_file,
    literal,
    panel_option,
    say,
    typed_command,
)

if TYPE_CHECKING:
    from pandas import DataFrame

_SUMMARIES = ("comparison.md", "comparison.tex")
_FIGURES = ("score_heatmap", "score_against_time", "critical_difference", "score_against_option")
_option = partial(panel_option, "Comparing")


@dataclass(frozen=True)
class Study:
    """The options that a TOML file may set too."""

    methods: Annotated[
        list[str] | None,
        _option(
            "NAME,NAME",
            "Methods, or functions and classes by path. By default auto, leiden and louvain.",
            *("--methods", "--method", "-m"),
        ),
    ] = None
    seeds: Annotated[str | None, _option("N", "A number of seeds (3), or a list: 7,8,9")] = None
    metrics: Annotated[
        list[str] | None,
        _option(
            "NAME,NAME", "The metrics. Tests and figures use the first.", "--metrics", "--metric"
        ),
    ] = None
    ranks: Annotated[
        str | None, _option("K", "The number of communities, or truth for each data set's own.")
    ] = None
    timeout: Annotated[float | None, _option("SECONDS", "The time limit for one run.")] = None
    out: Annotated[
        str | None,
        _option("FOLDER", "Keeps finished runs, tables and figures.", "--out", "-o"),
    ] = None
    keep: Annotated[bool | None, _option("", "Save each run's result in the --out folder.")] = None
    shuffle: Annotated[
        bool | None, _option("", "Reorder and rename the nodes for each seed (default).")
    ] = None
    against: Annotated[
        str | None, _option("METHOD", "Test the others against this one; by default the first.")
    ] = None
    paper: Annotated[
        str | None, _option("FILE", "LaTeX tables of methods by data sets, one for each metric.")
    ] = None
    n_jobs: JobsOption = None
    scheduler: Annotated[str | None, _option("ADDRESS", "Run on this Dask cluster.")] = None

    def given(self) -> dict[str, Any]:
        given = {name: value for name, value in vars(self).items() if value is not None}
        for name in given.keys() & {"seeds", "ranks"}:
            given[name] = literal(given[name])
        for name in given.keys() & {"methods", "metrics"}:
            given[name] = [part for text in given[name] for part in _split(text)]
        return given


@dataclass(frozen=True)
class TruthFile:
    """The known communities of the graph files."""

    truth: Annotated[str | None, _option("FILE", "The known communities of a graph file.")] = None
    truth_format: Annotated[str | None, _option("NAME", "Its layout: groups or members.")] = None
    truth_column: Annotated[str | None, _option("NAME", "Its column or node attribute.")] = None


def compare(
    datasets: Annotated[
        list[str], typer.Argument(help="Names of data sets, files and folders; or one TOML file.")
    ],
    study: Study,
    steering: Steering,
    truth: TruthFile,
    reading: GraphFile,
    directed: Annotated[
        bool | None, _option("", "Use each edge's direction, source to target.", "--directed")
    ] = None,
    export: Annotated[
        list[str] | None, _option("FILE", "Every run as .csv, or the summary as .md or .tex.")
    ] = None,
    report: Annotated[str | None, _option("FILE", "A self-contained HTML page.")] = None,
) -> None:
    """Run methods on data sets, and compare their scores, ranks and times.

    A name takes options in brackets, and a list of values runs each of them:

    commdetect compare karate "lfr(mixing=[0.3,0.6])" -m leiden -m "dssnmf(beta=[0.05,0.5])"

    A function needs no plugin: -m networkx.community.louvain_communities
    """
    from .. import comparison
    from ..comparison.choices import choices
    from ..comparison.exports import writer_for
    from ..comparison.running import USUAL_METHODS, Comparison
    from ..comparison.statistics import swept_options
    from ..comparison.study import is_study, read_study

    studies = [path for path in datasets if is_study(path)]
    if studies and len(datasets) > 1:
        raise OptionError(f"{studies[0]} lists the data sets itself. Name it alone.")
    settings = (read_study(studies[0]) if studies else {"datasets": datasets}) | study.given()
    for_files = reading.given() | {k: v for k, v in vars(truth).items() if v is not None}
    if "weight" in for_files:
        settings["weight"] = for_files.pop("weight")
    arcs = {"directed": True} if directed else {}
    settings["datasets"] = _with_file_options(settings["datasets"], for_files, arcs)
    if shared := steering.given() | arcs:
        methods = choices(settings.get("methods", USUAL_METHODS), "method")
        settings["methods"] = [replace(x, options={**shared, **x.options}) for x in methods]
    for path in export or ():
        writer_for(path)
    if settings.get("keep") and "out" not in settings:
        raise OptionError("--keep needs a folder for the results. Add --out FOLDER.")
    planned = Comparison(**settings)
    folder = planned.out
    tables = [*(export or ()), *(folder / name for name in _SUMMARIES if folder)]
    figures = {name: folder / f"{name}.png" for name in _FIGURES if folder}
    check_outputs([*tables, *figures.values(), report, planned.paper], [*planned.files, *studies])

    frame = planned.run()
    for table in tables:
        comparison.export(frame, table)
    for name, figure in figures.items():
        if name != "score_against_option" or swept_options(frame):
            _draw(name, frame, figure)
    if report is not None:
        from ..reporting import write_comparison_report

        write_comparison_report(frame, report, command=typed_command.get())
    print(comparison.to_text(frame))
    for written in filter(None, [folder, *(export or ()), report, planned.paper]):
        say(f"Wrote {written}")
    if not (frame["status"] == "ok").any():
        raise typer.Exit(1)


def _split(text: str) -> list[str]:
    """Split at the commas outside brackets.

    >>> _split("auto, dssnmf(ranks=(4,2),beta=[1,2]),leiden")
    ['auto', 'dssnmf(ranks=(4,2),beta=[1,2])', 'leiden']
    """
    parts = [""]
    for piece in re.split("(,)", text):
        if piece == "," and parts[-1].count("(") == parts[-1].count(")"):
            parts.append("")
        else:
            parts[-1] += piece
    return [part.strip() for part in parts if part.strip()]


def _with_file_options(datasets: Any, options: dict[str, Any], arcs: dict[str, bool]) -> list[Any]:
    from ..comparison.choices import choices

    found = choices(datasets, "data set")
    files = [choice for choice in found if is_file(str(choice.subject))]
    if options and not files:
        flag = next(iter(options)).replace("_", "-")
        raise OptionError(f"--{flag} is for graph files, and none is named. Leave it out.")
    return [
        replace(c, options={**options, **arcs, **c.options}) if c in files else c for c in found
    ]


def _draw(name: str, frame: DataFrame, path: Path) -> None:
    from matplotlib import pyplot

    from .. import comparison
    from ..base.atomic import replacing

    pyplot.switch_backend("agg")
    figure: Any = getattr(comparison, name)(frame).figure
    with replacing(path) as draft:
        figure.savefig(draft, dpi=200, bbox_inches="tight")
    pyplot.close(figure)
