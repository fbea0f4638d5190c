"""A data set in a folder of files."""

from __future__ import annotations

from itertools import chain
from pathlib import Path
from typing import Any, Literal

from commdetect import Dataset, FileError, Sample

_READING: dict[str, dict[str, Any]] = {
    "bipartite": {"bipartite": True},
    "directed": {"directed": True},
    "temporal": {"columns": "source,target,-"},
}


class Folder(Dataset):
    """A folder with edges.txt and communities.txt. Give its path in place of this name.

    A line of edges.txt is ``u v``, ``u v weight`` or ``layer u v``. A line of communities.txt,
    and of communities_coarse.txt, is one community. Row i of points.csv, or of scipy's
    features.npz, describes node i; with those the edges are optional. Text may be compressed.
    """

    name = "folder"

    path: Path
    """The folder."""
    columns: str | None = None
    """The role of each column of edges.txt, if it is ambiguous: layer,source,target."""
    edges: Literal["plain", "bipartite", "directed", "temporal"] | None = None
    """The kind of edges; temporal ones are u v time. By default the parent folder's name
    decides."""

    def load(self) -> Sample:
        from commdetect import read_truth

        views = {"links": self._links(), "features": self._features()}
        views = {name: view for name, view in views.items() if view is not None}
        if not views:
            files = chain(self.path.glob("*/edges.*"), self.path.glob("*/points.*"))
            inner = sorted(file.parent for file in files)
            hint = f" Name one of the data sets in it, such as {inner[0]}." if inner else ""
            raise FileError(f"There is no edges.txt or points.csv in {self.path}.{hint}")
        if len(views) > 1 and isinstance(views["links"], dict):
            views = views.pop("links") | views
        fine, coarse = (
            read_truth(file, format="groups") if (file := self._file(stem)) else None
            for stem in ("communities", "communities_coarse")
        )
        return Sample(
            views if len(views) > 1 else views.popitem()[1], fine, [coarse] if coarse else []
        )

    def _links(self) -> Any:
        from commdetect import read_graph

        reading = _READING.get(self.edges or self.path.absolute().parent.name, {})
        if self.columns is not None:
            reading = reading | {"columns": self.columns}
        return read_graph(file, **reading) if (file := self._file("edges")) else None

    def _features(self) -> Any:
        from scipy.sparse import load_npz

        from commdetect import Features, read_table

        if (file := self.path / "features.npz").exists():
            table = load_npz(file)
        elif points := self._file("points"):
            table = read_table(points, header=False)
        else:
            return None
        return Features(table, nodes=list(map(str, range(table.shape[0]))))

    def _file(self, stem: str) -> Path | None:
        """Return the text file, compressed or not, or else the one file with that stem."""
        found = sorted(self.path.glob(f"{stem}.*"))
        texts = [file for file in found if file.name in (f"{stem}.txt", f"{stem}.txt.gz")]
        if not texts and len(found) > 1:
            names = " and ".join(file.name for file in found)
            raise FileError(f"{self.path} holds {names}. Keep one of them there.")
        return next(iter(texts or found), None)
