"""The errors and warnings that commdetect raises."""

from collections.abc import Iterable
from difflib import get_close_matches


class CommdetectError(Exception):
    """Base of every error that the user's input, options or plugins cause."""


class GraphError(CommdetectError, ValueError):
    """The graph, views or table cannot be used as given."""


class ContentError(GraphError):
    """An error in the contents of a file or table.

    The caller adds the file's name to the message.
    """

    def __init__(self, problem: str, line: int | None = None) -> None:
        super().__init__(problem)
        self.line = line


class OptionError(CommdetectError, ValueError):
    """A name or an option is unknown, out of range, or does not fit the others."""


class FileError(CommdetectError):
    """A file cannot be read or written."""


class PluginError(CommdetectError):
    """A component raised an exception, or returned something that its base class does not allow."""


class StaleStart(CommdetectError):
    """Raised by a factorizer when the result given as ``start`` no longer suits the data.

    The host then runs the initializer, and calls the factorizer again with its start.
    """


class ConvergenceWarning(UserWarning):
    """A solver reached its iteration limit before its tolerance."""


def suggest(typed: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known name, then lists them all."""
    names = sorted(known)
    nearest = get_close_matches(typed.lower(), names, n=1)
    guess = f"Did you mean {nearest[0]!r}? " if nearest else ""
    return f"{guess}Choose from: {', '.join(names)}." if names else "There are none to choose from."


def one_line(error: BaseException) -> str:
    """Return an exception's type and message, without line breaks."""
    return " ".join(f"{type(error).__name__}: {error}".split())


def first_few(names: Iterable[object], most: int) -> str:
    """Return up to ``most`` names for a message, and how many more there are."""
    texts = [str(name) for name in names]
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more
