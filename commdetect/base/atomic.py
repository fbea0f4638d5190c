"""Atomic writes: a file is replaced completely or left as it was."""

from __future__ import annotations

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import FileError

FilePath = str | os.PathLike[str]


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a temporary path that takes the place of ``path`` if the block succeeds."""
    with _draft(path) as (draft, target):
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)


def require_writable(path: FilePath, inputs: Iterable[FilePath] = ()) -> None:
    """Raise now if :func:`replacing` would fail later, or would overwrite one of ``inputs``."""
    with _draft(path) as (_, target):
        if target.exists() and any(
            Path(read).exists() and target.samefile(read) for read in inputs
        ):
            raise FileError(f"{path} is an input of this run. Choose another name for the output.")


@contextmanager
def _draft(path: FilePath) -> Iterator[tuple[Path, Path]]:
    target = Path(path).expanduser().resolve()
    try:
        if target.exists() and not target.is_file():
            raise FileError(f"Cannot write {path}: it is a folder or a device. Name a file.")
        if target.exists() and not os.access(target, os.W_OK):
            raise FileError(f"Cannot write {path}: it is read-only. Choose another name.")
        draft = target.with_name(f".{secrets.token_hex(4)}.part{target.suffix}")
        # Restrict a draft that replaces a file: it may be private, and a kill leaves it behind.
        draft.touch(0o600 if target.exists() else 0o666, exist_ok=False)
        try:
            yield draft, target
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror or error}.") from error
