"""Opens a file, a gzip file or standard input, and turns failures into clear errors."""

from __future__ import annotations

import gzip
import io
import logging
import re
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple

from ...base.atomic import FilePath
from ...base.errors import ContentError, FileError, OptionError
from ...base.wording import option
from ..folders import PARQUET_OPENING, partitioned_parts
from ..limits import LONGEST_LINE, require_usual_packing

UTF8 = "utf-8-sig"
BLOCK_SIZE = 2**20
log = logging.getLogger("commdetect.reading")
"""Says what was read, at the level INFO. The command line shows it."""


class Block(NamedTuple):
    """Whole lines. In a file's blocks, each is ended by a line feed."""

    first_line: int
    text: str


@dataclass(frozen=True)
class Source:
    """A seekable, decompressed stream of bytes."""

    name: str
    stream: Any
    encoding: str
    parts: dict[Path, dict[str, Any]]
    """The Parquet files of a folder or pattern, with their partitions. The stream is the first."""

    @property
    def is_parquet(self) -> bool:
        return bool(self.parts) or self.opening().startswith(PARQUET_OPENING)

    @property
    def is_hdf5(self) -> bool:
        return self.opening().startswith(b"\x89HDF")

    @property
    def suffix(self) -> str:
        return Path(self.name.lower().removesuffix(".gz")).suffix

    def opening(self) -> bytes:
        """Return the first bytes, and leave the stream at its start."""
        start = self.stream.read(2**16)
        self.stream.seek(0)
        return bytes(start)

    def opening_text(self) -> str:
        return re.sub(r"\r\n?", "\n", self.opening().decode(self.encoding, "replace"))

    def blocks(self) -> Iterator[Block]:
        """Yield the text in pieces that end neither inside a line nor inside quotes."""
        with io.TextIOWrapper(self.stream, self.encoding) as lines:
            first_line = 1
            while text := lines.read(BLOCK_SIZE):
                text += lines.readline(LONGEST_LINE)
                if len(text) >= LONGEST_LINE:
                    raise ContentError(
                        f"A line is longer than {LONGEST_LINE:,} characters. Split it."
                    )
                quotes = text.count('"') if '"' in text else 0
                for _ in range(100):  # Give up eventually: a stray quote is never closed.
                    if quotes % 2:
                        more = lines.readline(LONGEST_LINE)
                        text, quotes = text + more, quotes + more.count('"')
                yield Block(first_line, _checked(text, first_line))
                first_line += text.count("\n")

    def text(self) -> str:
        """Return the whole text, whose lines may have any length."""
        with io.TextIOWrapper(self.stream, self.encoding) as lines:
            text = "".join(iter(lambda: lines.read(BLOCK_SIZE), ""))
        if not text or text.isspace():
            raise ContentError("It holds no data.")
        return _checked(text, 1)


def _checked(text: str, first_line: int) -> str:
    """Return the text with a last line feed. A NUL would silently end a label."""
    if (at := text.find("\0")) >= 0:
        raise ContentError(
            f"It holds a NUL character. Remove that, or pass {option('encoding', 'utf-16')} if "
            "the file is UTF-16.",
            first_line + text.count("\n", 0, at),
        )
    return text if text.endswith("\n") else text + "\n"


class _Unpacked(gzip.GzipFile):
    """Stops once it has unpacked far more than any data would give."""

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        require_usual_packing(self.tell(), self.fileobj.tell())  # type: ignore[union-attr]
        return data

    read1 = read


@contextmanager
def opened(path: FilePath, encoding: str) -> Iterator[Source]:
    """Open a file, a folder of Parquet, or standard input for "-". Failures become a FileError."""
    if not isinstance(path, str | PathLike):
        raise OptionError(f"Expected the path of a file, but got {type(path).__name__}.")
    try:
        "a".encode(encoding)
    except LookupError:
        raise OptionError(f"Unknown encoding {encoding!r}. Try cp1252 or utf-16.") from None
    encoding = UTF8 if encoding.lower() in ("utf-8", "utf8") else encoding
    name = "standard input" if path == "-" else str(path)
    try:
        with ExitStack() as stack:
            parts = {} if path == "-" else partitioned_parts(path)
            file = next(iter(parts), Path(path).expanduser())
            stream: Any = sys.stdin.buffer if path == "-" else stack.enter_context(file.open("rb"))
            if path == "-" or not stream.seekable():
                pipe, stream = stream, stack.enter_context(TemporaryFile())
                shutil.copyfileobj(pipe, stream)
                stream.seek(0)
            if Source(name, stream, encoding, parts).opening().startswith(b"\x1f\x8b"):
                stream = stack.enter_context(_Unpacked(fileobj=stream, mode="rb"))
            yield Source(name, stream, encoding, parts)
    except ContentError as error:
        raise FileError(f"{name}{f', line {error.line}' if error.line else ''}: {error}") from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise FileError(f"{name} is cut off or damaged. Copy or download it again.") from None
    except UnicodeError:
        raise FileError(
            f"{name} is not {encoding.removesuffix('-sig').upper()} text. Pass "
            f"{option('encoding', 'cp1252')} for a CSV file from Excel on Windows, or utf-16 for "
            "its Unicode text. If it is not text at all, only gzip, xlsx and Parquet can be read."
        ) from None
    except OSError as error:
        raise FileError(f"Cannot read {name}: {error.strerror or error}.") from None
