"""Keeps finished runs in a folder, each under a digest of everything that it depends on."""

from __future__ import annotations

import json
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from scipy.sparse import issparse

from ..base.atomic import replacing, require_writable
from ..base.errors import FileError
from ..data.graph import Graph
from ..files.storage import load
from ..plugin.registry import BUILT_IN, registry
from .cases import Case
from .fingerprint import Fingerprinter
from .runs import Record, Run
from .trial import run_trial


class Store:
    """A cache of runs. Errors and crashes are not stored, since their cause may be temporary."""

    def __init__(self, folder: Path, timeout: float | None) -> None:
        self._folder, self._timeout = folder / "runs", timeout
        self._fingerprinter = Fingerprinter()
        self._digests: dict[Any, str] = {}
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise FileError(
                f"Cannot use {folder} as the output folder: {error.strerror}."
            ) from error
        require_writable(self._folder / "run.json")

    def get(self, run: Run) -> Record | None:
        """Return a stored run, unless it would have ended otherwise under the present timeout."""
        try:
            content = json.loads(self._path(run).read_bytes())
            record, earlier_timeout = Record(**content["record"]), content["timeout"]
        except (OSError, ValueError, TypeError, KeyError):
            return None
        if record.status == "timeout":
            return record if earlier_timeout == self._timeout else None
        if self._timeout is not None and record.seconds > self._timeout:
            return None
        if run.trial.keep:
            try:
                run.result = replace(load(self._result_path(run)), data=run.case.data)
            except FileError:
                return None
            run.file = self._result_file(run)
        return record

    def put(self, run: Run) -> None:
        if run.result is not None:
            run.result.save(self._result_path(run))
            run.file = self._result_file(run)
        if run.record is not None and run.record.status in ("ok", "timeout"):
            with replacing(self._path(run)) as draft:
                draft.write_text(
                    json.dumps({"record": asdict(run.record), "timeout": self._timeout})
                )

    def _result_path(self, run: Run) -> Path:
        return self._path(run).with_suffix(".result")

    def _result_file(self, run: Run) -> str:
        return self._result_path(run).relative_to(self._folder.parent).as_posix()

    def _path(self, run: Run) -> Path:
        (call, seed, evaluators, _, shuffle), digest = run.trial, self._fingerprinter.of
        pair = run.case, run.variant.label
        if run.case not in self._digests:
            self._digests[run.case] = digest(_content(run.case))
        if pair not in self._digests:
            parts: list[Any] = [*call.parts, *evaluators.values()]
            entries = [registry().entry_of(type(part)) for part in parts]
            if not call.parts and BUILT_IN in self._fingerprinter.packages_in(call.method):
                entries += registry().entries  # A function that calls detect may name any plugin.
            versions = [(entry.component, entry.version) for entry in entries]
            host = run_trial, sys.version_info[:2]
            self._digests[pair] = digest(
                (self._digests[run.case], call, evaluators, shuffle, versions, host)
            )
        return self._folder / f"{self._digests[pair][:32]}-{seed}.json"


def _content(case: Case) -> Any:
    """Return the data without what it has cached or noted, which no score depends on."""
    data, truth = case.data, case.truth
    if isinstance(data, Graph):
        tables = [data.adjacency, data.loops, data.arcs, data.sides]
    else:
        tables = [part for view in data.views for part in vars(view).values()]
    if truth is not None:
        tables += [truth.labelled, truth.cover, truth.primary, truth.factor]
    return data.nodes, [_entries(table) if issparse(table) else table for table in tables]


def _entries(matrix: Any) -> Any:
    ordered = matrix.tocsr().sorted_indices()
    return ordered.shape, ordered.indptr, ordered.indices, ordered.data
