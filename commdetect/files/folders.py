"""Finds the Parquet files that a folder or a pattern stands for. It loads no numerical library."""

from __future__ import annotations

import glob
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ..base.atomic import FilePath
from ..base.errors import FileError

PARQUET_OPENING = b"PAR1\x15"  # PAR1 alone could be the name of a gene.
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")  # 007 stays text.


def is_pattern(path: FilePath) -> bool:
    return glob.has_magic(str(path)) and not Path(path).expanduser().exists()


def root_of(path: FilePath) -> Path:
    """Return the folder below which a name such as ``day=3`` is a partition."""
    path = Path(path).expanduser()
    return next(filter(Path.exists, path.parents)) if is_pattern(path) else path


def parquet_parts(path: FilePath) -> list[Path]:
    """Return the Parquet files in a folder and below, or in what a pattern matches, in order."""
    root = root_of(path)
    if is_pattern(path):
        pattern = str(Path(path).expanduser().relative_to(root))
        # Path.glob raises for a pattern such as **.parquet.
        found = [root / x for x in glob.glob(pattern, root_dir=root, recursive=True)]  # noqa: PTH207
    else:
        found = [root] if root.is_dir() else []
    files = {file for each in found for file in _files_in(each)}
    shown = (x for x in files if not any(map(_is_hidden, x.relative_to(root).parts)))
    return sorted(filter(_is_parquet, shown))


def partitioned_parts(path: FilePath) -> dict[Path, dict[str, Any]]:
    """Return each part with the values that its folders give it, as ``day=3`` does.

    A single file has no parts, but a folder or pattern must have some.
    """
    files, root = parquet_parts(path), root_of(path)
    if not files and (is_pattern(path) or root.is_dir()):
        problem = "matches" if is_pattern(path) else "is a folder with"
        raise FileError(f"{path} {problem} no Parquet file. In any other format, name one file.")
    parts = {file: _partitions(file.parent.relative_to(root)) for file in files}
    pairs = {pair for own in parts.values() for pair in own.items()}
    texts = {key for key, value in pairs if value is not None and not _WHOLE.fullmatch(value)}
    return {
        file: {key: x if x is None or key in texts else int(x) for key, x in own.items()}
        for file, own in parts.items()
    }


def _partitions(folder: Path) -> dict[str, str | None]:
    pairs = (map(unquote, name.split("=", 1)) for name in folder.parts if "=" in name)
    return {key: None if value == _NO_VALUE else value for key, value in pairs}


def _files_in(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    elif (path / "_delta_log").is_dir() or any(path.glob("metadata/*.metadata.json")):
        raise FileError(
            f"{path} is a Delta or Iceberg table, whose files may hold deleted rows too. Read it "
            "with polars or DuckDB, and pass the frame or save it as plain Parquet."
        )
    else:
        for child in path.iterdir():
            if not _is_hidden(child.name):
                yield from _files_in(child)


def _is_hidden(name: str) -> bool:
    """Spark's _SUCCESS, _temporary and checksums hold no rows, but a partition _day=3 does."""
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def _is_parquet(file: Path) -> bool:
    """Recognize Parquet by its suffix, or else by its first bytes: Hive's files have no suffix."""
    if file.suffix.lower() in (".parquet", ".parq", ".pq"):
        return True
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return stream.read(len(PARQUET_OPENING)) == PARQUET_OPENING
