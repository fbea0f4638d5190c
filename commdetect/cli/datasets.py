"""``commdetect datasets``."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from .common import printable
from .plugins import plugins


def datasets(
    only: Annotated[
        str | None, typer.Argument(help="A data set's name, for its options; or a folder.")
    ] = None,
) -> None:
    """List the data sets, each with its truth and credit."""
    from ..plugin.registry import registry

    known = registry().names("dataset")
    if only is not None and only not in known and Path(only).is_dir():
        _list_folder(Path(only))
    elif only is not None:
        component = registry().find("dataset", only).component
        plugins(only)
        print(f"    Credit: {printable(getattr(component, 'credit', '') or 'none given')}")
    else:
        width = max(map(len, known), default=0)
        for name, entry in known.items():
            about = (entry.component.__doc__ or "").strip().partition("\n")[0]
            print(printable(f"{name:{width}}  {about}"))
            if credit := getattr(entry.component, "credit", ""):
                print(printable(f"{'':{width}}  Credit: {credit}"))
        print("\n`commdetect datasets NAME` lists the options of one.")


def _list_folder(folder: Path) -> None:
    from ..base.wording import counted
    from ..data.alignment import as_data
    from ..data.views import Views
    from ..plugin.datasets import dataset_folders, load_dataset

    for path in dataset_folders(folder):
        sample = load_dataset(path)
        data = as_data(sample.graph)
        if isinstance(data, Views):
            size = counted(len(data.views), "view" if data.has_features else "layer")
        else:
            size = counted(data.n_edges, "edge")
        truth = "no truth"
        if sample.truth:
            truth = counted(len(sample.truth), "known community", "known communities")
        print(printable(f"{path}: {counted(data.n_nodes, 'node')}, {size}, {truth}"))
