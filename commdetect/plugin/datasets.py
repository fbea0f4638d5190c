"""Data sets by name."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from ..base.errors import FileError
from .registry import configure, fault, registry, resolve

DATA_FILES = ("edges.*", "points.*", "features.npz", "communities*")
"""The files that a data set's folder may hold. It must have one of the first two."""


@dataclass(frozen=True, eq=False)
class Sample:
    """A loaded data set."""

    graph: Any
    """Anything that :func:`detect` takes."""
    truth: list[set[Hashable]] | None = None
    """The known communities. They may overlap, and may leave nodes out."""
    coarser_truths: Sequence[list[set[Hashable]]] = ()
    """Further known levels, each coarser than the last."""
    ratings: Any = None
    """The people × items DataFrame that the graph was estimated from, if there is one."""
    series: Sequence[Any] = ()
    """For data over time, a graph for each step, of which ``graph`` is the first."""
    truths: Sequence[list[set[Hashable]]] = ()
    """The known communities at each step."""
    events: Sequence[tuple[int, str]] = ()
    """The step and kind of each known event."""


def load_dataset(name: Any, /, **options: Any) -> Sample:
    """Load a data set that ``commdetect datasets`` lists, or one from a folder.

    Parameters
    ----------
    name
        A data set's name, class or instance, or the path of a folder.
    **options
        The data set's own options.

    Returns
    -------
    Sample
        The graph or views, with any truth.
    """
    from .guard import blaming  # It loads numpy, which listing data sets must not.

    if isinstance(name, str | PathLike) and not is_dataset(name) and Path(name).is_dir():
        name, options = "folder", {"path": name, **options}
    component, preset = resolve("dataset", name)
    dataset = configure(component, preset | options)
    with blaming(dataset):
        sample = dataset.load()
    if not isinstance(sample, Sample):
        raise fault(dataset, f"returned a {type(sample).__name__}, not commdetect.Sample.")
    return sample


def is_dataset(name: object) -> bool:
    """Whether this is the name of a data set, bare or as ``distribution:name``."""
    entries = registry().of_kind("dataset")
    return any(name in (entry.component.name, entry.qualified_name) for entry in entries)


def takes_option(name: Any, option: str) -> bool:
    """Whether this is a data set's name, class or instance, and the data set has that option."""
    if isinstance(name, str) and is_dataset(name):
        name = resolve("dataset", name)[0]
    return option in getattr(name if isinstance(name, type) else type(name), "model_fields", ())


def is_dataset_folder(folder: Path) -> bool:
    """Whether a folder holds data sets. A folder of Parquet files is one table instead."""
    patterns = (depth + name for depth in ("", "*/") for name in DATA_FILES[:2])
    return any(file.is_file() for pattern in patterns for file in folder.glob(pattern))


def dataset_folders(folder: Path) -> list[Path]:
    """Return the folder if it is one data set, or else the data sets in it."""
    for depth in ("", "*/"):
        files = (file for name in DATA_FILES[:2] for file in folder.glob(depth + name))
        if found := sorted({file.parent for file in files}):
            return found
    raise FileError(f"Neither {folder} nor any folder in it holds an edges.txt or a points.csv.")
