"""What the commands share: option groups, loading the input, and delivering a result.

A command takes a group by annotating a parameter with it::

    def detect(graph: GraphArgument, run: RunOptions, options: ComponentOptions): ...
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..base.errors import FileError, OptionError, suggest
from .parsing import ComponentOptions as ComponentOptions
from .parsing import literal as literal
from .parsing import parse_value as parse_value
from .printing import print_result as print_result
from .printing import printable as printable
from .printing import say as say

if TYPE_CHECKING:
    from pandas import DataFrame

    from ..plugin.datasets import Sample
    from ..results.result import Result

STANDARD_STREAM = "-"
typed_command: ContextVar[str | None] = ContextVar("typed_command", default=None)
"""The command line of this run, for a report to show."""
_MAY_BE_NONE = ("weight", "layer", "comments")


def panel_option(panel: str, metavar: str, text: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=text, rich_help_panel=panel)


GraphArgument = Annotated[
    str,
    typer.Argument(
        help="A graph file or Parquet folder, - for standard input, or a data set's name."
    ),
]
LevelOption = Annotated[
    int | None,
    typer.Option(
        metavar="N", help="The level to use; 0 is the finest. By default the recommended one."
    ),
]
ConfidenceOption = Annotated[
    bool | None,
    panel_option(
        "Writing",
        "",
        "Add confidence and stability. Each level costs as much as one or two detections. "
        "By default only where that is quick.",
    ),
]
SavedArgument = Annotated[str, typer.Argument(help="A file from --save or result.save.")]
JobsOption = Annotated[
    int | None,
    typer.Option("--jobs", "--n-jobs", metavar="N", help="How many cores to use; by default all."),
]


@dataclass(frozen=True)
class TableFile:
    """The options of :func:`read_table`, for what cannot be inferred from the file."""

    delimiter: Annotated[
        str | None,
        panel_option("Reading", "CHAR", "The cell separator: a character, tab or space."),
    ] = None
    decimal: Annotated[str | None, panel_option("Reading", "CHAR", "The decimal mark: . or ,")] = (
        None
    )
    header: Annotated[
        bool | None, panel_option("Reading", "", "Whether the first row names the columns.")
    ] = None
    encoding: Annotated[
        str | None,
        panel_option("Reading", "NAME", "The text encoding if not UTF-8, such as cp1252."),
    ] = None
    sheet: Annotated[str | None, panel_option("Reading", "NAME", "The sheet of a workbook.")] = None
    comments: Annotated[
        str | None,
        panel_option("Reading", "CHARS", "What starts a comment: by default #%, or none."),
    ] = None

    def given(self) -> dict[str, Any]:
        """Return the options that were typed, as the reader takes them."""
        return {
            name: None if name in _MAY_BE_NONE and value.lower() == "none" else value
            for name, value in vars(self).items()
            if value is not None
        }


@dataclass(frozen=True)
class GraphFile(TableFile):
    """The options of :func:`read_graph`."""

    format: Annotated[
        str | None,
        panel_option(
            "Reading",
            "NAME",
            "edges, matrix, parquet, gml, graphml, gexf, pajek, json, sif, mtx, mpx or h5ad.",
        ),
    ] = None
    source: Annotated[
        str | None, panel_option("Reading", "NAME", "The column with each edge's source node.")
    ] = None
    target: Annotated[
        str | None, panel_option("Reading", "NAME", "The column with each edge's target node.")
    ] = None
    bipartite: Annotated[
        bool | None,
        panel_option("Reading", "", "Whether sources and targets are different kinds of node."),
    ] = None
    columns: Annotated[
        str | None,
        panel_option(
            "Reading",
            "ROLES",
            "Each column's role in order, with - to skip one: source,target,-,weight",
        ),
    ] = None
    weight: Annotated[
        str | None,
        panel_option("Reading", "NAME", "The column or attribute with weights, or none."),
    ] = None
    layer: Annotated[
        str | None, panel_option("Reading", "NAME", "The column or attribute with layers, or none.")
    ] = None
    labels: Annotated[
        str | None, panel_option("Reading", "NAME", "The attribute that names the nodes, or id.")
    ] = None
    neighbors_key: Annotated[
        str | None, panel_option("Reading", "NAME", "Which graph of an h5ad file, as in scanpy.")
    ] = None

    def for_detect(self, source: str) -> dict[str, Any]:
        """Return the options left for :func:`detect`. The reader has applied them to a file."""
        given = {k: v for k, v in self.given().items() if k in ("weight", "layer")}
        return {k: v for k, v in given.items() if v is None} if is_file(source) else given


@dataclass(frozen=True)
class RunOptions:
    """The options of :func:`detect` itself."""

    method: Annotated[
        str | None,
        panel_option(
            "Method",
            "NAME",
            "A method's name, or a function's import path. By default auto.",
            "--method",
            "-m",
        ),
    ] = None
    ranks: Annotated[
        str | None,
        panel_option(
            "Method", "N,N", "The number of communities, or one for each level: 12, or 4,2."
        ),
    ] = None
    initializer: Annotated[str | None, panel_option("Method", "NAME", "How to start the fit.")] = (
        None
    )
    factorizer: Annotated[str | None, panel_option("Method", "NAME", "The model to fit.")] = None
    assigner: Annotated[str | None, panel_option("Method", "NAME", "How to pick members.")] = None
    directed: Annotated[
        bool | None, panel_option("Method", "", "Use each edge's direction, source to target.")
    ] = None
    seed: Annotated[int, panel_option("Method", "N", "The random seed.")] = 0
    n_jobs: JobsOption = None

    def given(self) -> dict[str, Any]:
        """Return the options that were typed, and the seed, as :func:`detect` takes them."""
        from ..plugin.foreign import imported

        given = {name: value for name, value in vars(self).items() if value is not None}
        given |= {} if self.method is None else {"method": imported("method", self.method)}
        return given | ({} if self.ranks is None else {"ranks": literal(self.ranks)})


@dataclass(frozen=True)
class Steering:
    """The options of :func:`detect` that several methods share."""

    resolution: Annotated[
        float | None, panel_option("Steering", "X", "Higher gives more and smaller communities.")
    ] = None
    min_size: Annotated[
        int | None, panel_option("Steering", "N", "The fewest nodes in a community.")
    ] = None
    max_size: Annotated[
        int | None, panel_option("Steering", "N", "The most nodes in a community.")
    ] = None

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclass(frozen=True)
class Outputs:
    """Where a result goes."""

    out: Annotated[
        str | None,
        panel_option(
            "Writing",
            "FILE",
            "All levels and memberships: a .csv, .json, .parquet, .graphml or .gexf file. "
            "For standard output: - (CSV), or csv, json, graphml or gexf alone.",
            "--out",
            "-o",
        ),
    ] = None
    save: Annotated[
        str | None,
        panel_option("Writing", "FILE", "The whole result, for report, evaluate or --start."),
    ] = None
    report: Annotated[
        str | None, panel_option("Writing", "FILE", "A self-contained HTML page.")
    ] = None
    confidence: ConfidenceOption = None

    @property
    def streamed(self) -> str | None:
        """The format that ``--out`` sends to standard output, if it does."""
        from ..files.writing import WRITERS

        return "csv" if self.out == STANDARD_STREAM else self.out if self.out in WRITERS else None

    def check(self, *inputs: str | Path | None) -> None:
        """Raise before the run if a file cannot be written, or is one of the inputs."""
        from ..files.writing import format_of

        out = None if self.streamed else self.out
        check_outputs([out, self.save, self.report], inputs)
        if out is not None:
            format_of(out)

    def deliver(
        self, result: Result, level: int | None = None, stability: Any = None, source: str = ""
    ) -> None:
        """Write the files, then print the communities, or the data that ``--out`` streams."""
        from ..files.writing import WRITERS
        from ..results.level import includes_confidence

        if level is not None:
            result = result.at_level(level)
        if self.save is not None:
            result.save(self.save)
            say(f"Wrote {self.save}")
        if self.out is not None and not self.streamed:
            result.export(self.out, confidence=self.confidence)
            say(f"Wrote {self.out}")
        if self.report is not None:
            from ..reporting import write_report

            title = None if source in ("", STANDARD_STREAM) else Path(source).name
            write_report(
                result,
                self.report,
                stability,
                title=title,
                command=typed_command.get(),
                confidence=self.confidence,
            )
            say(f"Wrote {self.report}")
        if self.streamed:
            confidence = includes_confidence(result.levels, self.confidence)
            WRITERS[self.streamed](result, sys.stdout.buffer, confidence)
        else:
            print_result(result)


def check_outputs(
    outputs: Iterable[str | Path | None], inputs: Iterable[str | Path | None]
) -> None:
    """Raise unless the outputs are writable, distinct, and no input. None entries are skipped."""
    from ..base.atomic import require_writable
    from ..files.folders import parquet_parts
    from ..plugin.datasets import DATA_FILES

    # A folder stands for the data set in it, and - for a file that the shell redirected.
    named = [Path("/dev/stdin" if x == STANDARD_STREAM else x) for x in inputs if x is not None]
    read = [*named, *(file for x in named for part in DATA_FILES for file in x.glob(part))]
    read += [file for x in named for file in parquet_parts(x)]
    taken = set()
    for path in (path for path in outputs if path is not None):
        if str(path) == STANDARD_STREAM:
            raise FileError("Only --out can go to standard output. Name a file in place of -.")
        require_writable(path, read)
        if Path(path).resolve() in taken:
            raise FileError(f"{path} is named for two outputs. Give each a file of its own.")
        taken.add(Path(path).resolve())


def csv_files(*paths: str | None) -> list[str]:
    """Return the paths that are files, and raise unless tables can be written to all."""
    if paths.count(STANDARD_STREAM) > 1:
        raise FileError("Only one table can go to standard output. Name a file for the other.")
    files = [path for path in paths if path is not None and path != STANDARD_STREAM]
    for path in files:
        if Path(path).suffix.lower() != ".csv":
            raise FileError(f"Cannot tell how to write {path}. End it in .csv.")
    return files


def write_csv(table: DataFrame, path: str) -> None:
    from ..files.tables import csv_text, write_table

    if path == STANDARD_STREAM:
        sys.stdout.write(csv_text(table))
    else:
        write_table(table, path)
        say(f"Wrote {path}")


@contextmanager
def second_file(sheet_option: str | None = None) -> Iterator[None]:
    """Correct an error's advice about --sheet, which applies only to the graph's file."""
    try:
        yield
    except FileError as error:
        remedy = sheet_option or "a file of its own"
        raise FileError(str(error).replace("sheet= (--sheet)", remedy)) from None


def load_result(path: str) -> Result:
    from ..files.storage import load
    from ..results.result import Result

    loaded = load(path)
    if not isinstance(loaded, Result):
        raise FileError(f"{path} holds a timeline, not one result. Use: commdetect report {path}")
    return loaded


def is_file(source: str) -> bool:
    """Whether a graph argument is a file, a pipe or Parquet parts, rather than a data set."""
    from ..files.folders import is_pattern, parquet_parts
    from ..plugin.datasets import is_dataset_folder

    if Path(source).is_dir():
        return not is_dataset_folder(Path(source)) and bool(parquet_parts(source))
    return source == STANDARD_STREAM or Path(source).exists() or is_pattern(source)


def load_sample(
    source: str,
    reading: GraphFile,
    options: dict[str, Any] | None = None,
    directed: bool | None = None,
) -> Sample:
    """Read a file, or load a data set by its name or folder.

    A data set's own options are removed from ``options``. Pass ``reading.for_detect(source)``
    to :func:`detect` along with the graph.
    """
    from ..plugin.datasets import Sample, is_dataset, load_dataset
    from ..plugin.registry import components

    if is_file(source):
        from ..files.reading import read_graph

        return Sample(read_graph(source, directed=directed or None, **reading.given()))
    if not is_dataset(source) and not Path(source).is_dir():
        hint = "" if Path(source).stem != source else f" {suggest(source, components('dataset'))}"
        raise FileError(f"There is no file or data set called {source}.{hint}")
    if for_files := sorted(reading.given().keys() - {"weight", "layer"}):
        raise OptionError(
            f"--{for_files[0]} is for files, and {source} is a data set. Leave it out."
        )
    name = source if is_dataset(source) else "folder"
    return load_dataset(source, **_take_dataset_options(name, {} if options is None else options))


def _take_dataset_options(name: str, options: dict[str, Any]) -> dict[str, Any]:
    """Remove the data set's own options from ``options``, and return them.

    One that an algorithm declares too, such as ``p``, must be written as ``--dataset--p``.
    """
    from ..plugin.contracts import Algorithm
    from ..plugin.registry import option_fields, registry, resolve

    algorithms = (e.component for e in registry().entries if issubclass(e.component, Algorithm))
    contested = {option for algorithm in algorithms for option in algorithm.model_fields}
    contested |= vars(Steering()).keys()
    uncontested = option_fields(resolve("dataset", name)[0]).keys() - contested
    own = [key for key in options if key in uncontested or key.startswith("dataset__")]
    return {key.removeprefix("dataset__"): options.pop(key) for key in own}
