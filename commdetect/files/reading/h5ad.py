"""Reads parts of an AnnData's file. Its matrix of measurements may be very large."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ...base.errors import ContentError, suggest
from .source import Source, log


def read_anndata(source: Source) -> Any:
    """Return an AnnData with only ``obs`` and the graphs."""
    with _elements(source) as (file, read):
        from anndata import AnnData

        return AnnData(**{x: read(file[x]) for x in ("obs", "obsp", "uns") if x in file})


def read_observations(source: Source) -> Any:
    """Return ``obs``, whose index has the names."""
    with _elements(source) as (file, read):
        return read(file["obs"])


def read_representation(source: Source, name: str | None) -> tuple[Any, list[str]]:
    """Return X or a matrix in ``obsm``, by default X_pca if there is one, and its rows' names."""
    with _elements(source) as (file, read):
        matrices = {**file.get("obsm", {}), **({"X": file["X"]} if "X" in file else {})}
        name = name or ("X_pca" if "X_pca" in matrices else "X")
        if name not in matrices:
            raise ContentError(f"It has no {name!r} for --use-rep. {suggest(name, matrices)}")
        matrix, names = read(matrices[name]), list(read(file["obs"]).index)
    log.info("Read %s: took %s, of the shape %s.", source.name, name, matrix.shape)
    return matrix, names


@contextmanager
def _elements(source: Source) -> Iterator[tuple[Any, Callable[[Any], Any]]]:
    """Yield the open file, and the function that reads one of its elements."""
    try:
        import h5py
        from anndata import io
    except ImportError:
        raise ContentError("An .h5ad file needs anndata. Install commdetect[anndata].") from None
    with h5py.File(source.stream) as file:
        if file.attrs.get("encoding-type") != "anndata":
            raise ContentError("It is HDF5, but not as anndata 0.8 and later write it.")
        yield file, io.read_elem
