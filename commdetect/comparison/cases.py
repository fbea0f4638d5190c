"""Loads the data sets of a comparison."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from inspect import signature
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..base.errors import CommdetectError, FileError, GraphError, OptionError, suggest
from ..data.alignment import as_data
from ..data.bipartite import Bipartite
from ..data.edge_arrays import is_geometric
from ..data.foreign import as_pandas, is_foreign_frame
from ..data.graph import Graph
from ..data.kinds import has_attributes, is_instance
from ..data.tabular.frames import UnsettledTable, names_edges
from ..data.tabular.names import DEFAULT_WEIGHT
from ..data.views import Features, Views
from ..files.folders import is_pattern, parquet_parts
from ..files.reading import read_graph, read_truth
from ..plugin.contracts import Component
from ..plugin.datasets import (
    DATA_FILES,
    Sample,
    dataset_folders,
    is_dataset,
    is_dataset_folder,
    load_dataset,
    takes_option,
)
from ..plugin.registry import components
from ..results.truth import Truth
from .choices import Choice, choices, distinct, plain, spelt

TRUTH_OPTIONS = ("truth", "truth_format", "truth_column")


@dataclass(frozen=True, eq=False)
class Case:
    """A data set, converted once for all methods."""

    label: str
    options: Mapping[str, Any]
    data: Graph | Views
    truth: Truth | None
    files: tuple[Path, ...]
    """What it was read from, which no output may replace."""

    @property
    def true_count(self) -> int | None:
        """The number of known communities that have members in the graph."""
        return None if self.truth is None else len(np.unique(self.truth.cover.indices))


def load_cases(datasets: Any, weight: str | None) -> list[Case]:
    datasets = _in_pandas(datasets)
    if _is_pair(datasets) and _is_view(datasets[0]) and not isinstance(datasets[1], str | tuple):
        datasets = [datasets]
    found = [one for choice in choices(datasets, "data set") for one in _unfolded(choice)]
    labels = distinct(choice.label or _label(choice, at) for at, choice in enumerate(found))
    cases = []
    for choice, label in zip(found, labels, strict=True):
        try:
            cases.append(_load(choice, label, weight))
        except CommdetectError as error:
            error.args = (f"Data set {label}: {error}",)
            raise
    return cases


def _in_pandas(entry: Any) -> Any:
    """Convert other libraries' frames to pandas, so that a header can tell a view from a truth."""
    if isinstance(entry, tuple) and any(map(is_foreign_frame, entry)):
        return tuple(map(_in_pandas, entry))
    return as_pandas(entry) if is_foreign_frame(entry) else entry


def _is_pair(entry: Any) -> bool:
    """Whether this is (graph, truth), and not two views."""
    return isinstance(entry, tuple) and len(entry) == 2 and not _is_view(entry[1])


def _is_view(value: Any) -> bool:
    shape: Any = getattr(value, "shape", ())
    square = len(shape) == 2 and shape[0] == shape[1]
    is_ours = isinstance(value, Graph | Features | Bipartite) or is_geometric(value)
    return square or names_edges(value) or is_ours or has_attributes(value)


def _unfolded(choice: Choice) -> Iterator[Choice]:
    """Treat an unknown name as a path, and expand a folder into the data sets in it."""
    subject = choice.subject
    if not isinstance(subject, str | PathLike) or (
        isinstance(subject, str) and is_dataset(subject) and not Path(subject).is_file()
    ):
        yield choice
    elif _holds_datasets(path := Path(subject).expanduser()):
        for folder in dataset_folders(path):
            label = choice.label
            if label and folder != path:
                label = f"{label}/{folder.name}"
            yield replace(choice, subject=folder, label=label)
    elif path.exists() or is_pattern(path):
        yield replace(choice, subject=path)
    else:
        hint = f" {suggest(path.name, components('dataset'))}" if path.stem == str(subject) else ""
        raise FileError(f"There is no file, folder or data set called {subject}.{hint}")


def _split_options(choice: Choice) -> tuple[dict[str, Any], list[Any]]:
    """Return the data set's own options, and the values of those that read a truth file."""
    options = dict(choice.options)
    return options, [
        None if takes_option(choice.subject, name) else options.pop(name, None)
        for name in TRUTH_OPTIONS
    ]


def _holds_datasets(path: Path) -> bool:
    return path.is_dir() and (is_dataset_folder(path) or not parquet_parts(path))


def _label(choice: Choice, position: int) -> str:
    subject, (options, _) = choice.subject, _split_options(choice)
    if isinstance(subject, Path):
        return spelt(subject.resolve().name if subject.is_dir() else subject.name, options)
    if isinstance(subject, str | Component | type):
        return spelt(plain(subject), options)
    graph = subject[0] if isinstance(subject, tuple) and subject else subject
    return str((is_instance(graph, "networkx", "Graph") and graph.name) or f"graph {position + 1}")


def _load(choice: Choice, label: str, weight: str | None) -> Case:
    subject = _in_pandas(choice.subject)
    options, (own_truth, truth_format, truth_column) = _split_options(choice)
    files: list[Path] = []
    if isinstance(subject, Path) and not _holds_datasets(subject):
        sample, files = Sample(_read(subject, options, weight)), [subject, *parquet_parts(subject)]
    elif isinstance(subject, str | Path | Component | type):
        sample = load_dataset(subject, **options)
        # A custom attribute name applies only to the user's own graphs.
        weight = weight and DEFAULT_WEIGHT
        if isinstance(subject, Path):
            files = [file for pattern in DATA_FILES for file in subject.glob(pattern)]
    elif isinstance(subject, Sample):
        sample = subject
    else:
        sample = Sample(*subject) if _is_pair(subject) else Sample(subject)

    try:
        data = as_data(sample.graph, weight)
    except UnsettledTable as error:
        raise GraphError(error.without_options()) from None
    truth: Any = sample.truth if own_truth is None else own_truth
    if isinstance(truth, str | PathLike):
        files.append(Path(truth))
        truth = read_truth(truth, data, format=truth_format, column=truth_column)
    known = None if truth is None else Truth.of(truth, data)
    return Case(label, options, data, known, tuple(files))


def _read(path: Path, options: Mapping[str, Any], weight: str | None) -> Any:
    _, *known = *signature(read_graph).parameters, *TRUTH_OPTIONS
    for option in options:
        if option not in known:
            raise OptionError(f"A file has no option {option!r}. {suggest(option, known)}")
    unset = {name: None for name in ("weight", "layer") if options.get(name) == "none"}
    return read_graph(path, **{"weight": weight, **options, **unset})
