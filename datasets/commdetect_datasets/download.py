"""Downloads and caches files, and never keeps a partial download."""

from __future__ import annotations

import gzip
import json
import os
import zipfile
import zlib
from functools import partial
from pathlib import Path
from typing import Any, Literal

from commdetect import Dataset, FileError

Format = Literal["gzip", "zip", "json"]

_SILENT_SECONDS = 30


class Downloaded(Dataset):
    """A data set whose files lie below one address."""

    downloads = True

    url: str
    cache: Path | None = None
    """Where to keep downloads. By default $COMMDETECT_DATA, else the system's cache folder."""

    def fetch(self, name: str, format: Format = "gzip") -> Path:
        """Return the path of the cached file, downloading it if it is absent or damaged."""
        import pooch

        url = f"{self.url.rstrip('/')}/{name}"
        folder = self.cache or os.environ.get("COMMDETECT_DATA") or pooch.os_cache("commdetect")
        path = Path(folder).expanduser() / pooch.utils.unique_file_name(url)
        try:
            if path.exists() and not _is_whole(path, format):
                path.unlink()
            download = partial(_download, format)
            return Path(pooch.retrieve(url, None, path.name, path.parent, downloader=download))
        except OSError as error:
            raise FileError(
                f"Cannot download {url} into {folder}: {error}. Nothing of it was kept; try again, "
                "or give a mirror as url."
            ) from error


def _download(format: Format, url: str, draft: str, pup: Any) -> None:
    """Fill pooch's temporary file, which it moves into the cache unless this raises."""
    import pooch

    pooch.HTTPDownloader(timeout=_SILENT_SECONDS, chunk_size=2**16)(url, draft, pup)
    if not _is_whole(Path(draft), format):
        raise OSError(f"what arrived is cut off or is not a {format} file")


def _is_whole(path: Path, format: Format) -> bool:
    """Read the file through, which verifies the checksums that gzip and zip files carry."""
    try:
        if format == "json":
            return json.loads(path.read_bytes()) is not None
        if format == "zip":
            with zipfile.ZipFile(path) as archive:
                return archive.testzip() is None
        with gzip.open(path) as content:
            return content.seek(0, os.SEEK_END) > 0
    except (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, ValueError, zlib.error):
        return False
