"""What travels to a worker and back."""

from __future__ import annotations

import io
import sys
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, Literal, NamedTuple

import cloudpickle
from pydantic import BaseModel

from ..base.errors import CommdetectError, OptionError


class Job(NamedTuple):
    """One task for each item: ``function(shared, item)``, which must leave ``shared`` as it is."""

    function: Callable[[Any, Any], Any]
    shared: Any
    items: Sequence[Any]


@dataclass(frozen=True)
class Outcome:
    """How a task ended."""

    status: Literal["ok", "error", "crashed", "timeout"]
    value: Any = None
    error: CommdetectError | None = None
    """The reason, unless the status is "ok"."""
    warnings: tuple[tuple[str, type[Warning]], ...] = ()
    seconds: float = 0.0
    """The time spent in :func:`measured`."""
    peak_bytes: int = 0
    """The most that resident memory grew in :func:`measured`."""


class Parcel(NamedTuple):
    """The part of a job that a worker needs only once."""

    key: str
    path: list[str]
    """Where the sender finds its modules."""
    content: bytes
    """The pickled function, shared data and registered components."""


class Task(NamedTuple):
    parcel: Parcel
    item: bytes


def pack_jobs(jobs: Sequence[Job]) -> list[Task]:
    from ..plugin.registry import SESSION, registry

    registered = [entry.component for entry in registry().entries if entry.provider == SESSION]
    path = [str(Path(folder).absolute()) for folder in sys.path]
    tasks = []
    for function, shared, items in jobs:
        if items:
            parcel = Parcel(uuid.uuid4().hex, path, pack((function, shared, registered)))
            tasks += [Task(parcel, pack(item)) for item in items]
    return tasks


def pack(value: Any) -> bytes:
    """Pickle a value, along with any code in it that another process could not import."""
    stream = io.BytesIO()
    pickler = _Pickler(stream)
    try:
        pickler.dump(value)
    except Exception as error:
        raise OptionError(
            f"Cannot send this work to another process: {error}. Create open files, locks and "
            "the like inside the function or component that uses them."
        ) from error
    finally:
        for module in pickler.by_value:
            cloudpickle.unregister_pickle_by_value(module)
    return stream.getvalue()


class _Pickler(cloudpickle.Pickler):
    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream)
        self.by_value: list[ModuleType] = []

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType) and value.__module__ in sys.modules:
            name = value.__module__
            known = cloudpickle.list_registry_pickle_by_value()
            if name not in known and not is_importable(name):
                cloudpickle.register_pickle_by_value(sys.modules[name])
                self.by_value.append(sys.modules[name])
        is_model = isinstance(value, type) and issubclass(value, BaseModel)
        if is_model and value is not BaseModel:
            value.model_rebuild(raise_errors=False)  # Older pydantic cannot unpickle it unbuilt.
        if not (is_model and getattr(value, "__pydantic_parent_namespace__", None)):
            return super().reducer_override(value)
        # A component defined in a function holds all of that function's variables, in case its
        # annotations name one. Once it is built they are not needed, and many cannot be pickled.
        reduced = super().reducer_override(value)
        if reduced is not NotImplemented:
            members, _ = reduced[2]
            members["__pydantic_parent_namespace__"] = None
        return reduced


def is_importable(module: str) -> bool:
    """Whether a fresh process would find the module, as it would not one loaded from a path."""
    return _is_found(module.partition(".")[0], tuple(sys.path))


@cache
def _is_found(package: str, path: tuple[str, ...]) -> bool:
    return any(finder.find_spec(package, None) for finder in sys.meta_path)
