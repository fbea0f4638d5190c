"""Checks that a cluster's worker would compute what this process would."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..base.errors import first_few

Versions = dict[str, str]


def version_reader() -> Callable[[], Versions]:
    """Return a function that reads a process's versions.

    It is nested, and imports for itself, so that it can travel to where commdetect is missing.
    """

    def versions() -> dict[str, str]:
        import hashlib
        import sys
        from importlib import metadata, util
        from pathlib import Path

        found = {"Python": ".".join(map(str, sys.version_info[:2]))}
        libraries = "numpy scipy numba pandas scikit-learn networkx igraph leidenalg python-louvain"
        for name in libraries.split():
            for distribution in metadata.distributions(name=name):
                found.setdefault(name, distribution.version)
        # A checkout changes while its version does not, so ours and the plugins go by their code.
        plugins = (entry.module for entry in metadata.entry_points(group="commdetect"))
        for package in {"commdetect", *(module.partition(".")[0] for module in plugins)}:
            if (spec := util.find_spec(package)) and spec.origin:
                start = Path(spec.origin)
                files = start.parent.rglob("*.py") if spec.submodule_search_locations else [start]
                code = "".join(file.read_text("utf-8", "replace") for file in sorted(files))
                found[package] = f"with the digest {hashlib.sha256(code.encode()).hexdigest()[:8]}"
        return found

    return versions


def mismatch(worker: Any, ours: Versions, theirs: Versions) -> str | None:
    """Say how a worker differs. A plugin that it lacks matters only to runs that use it."""
    if "commdetect" not in theirs:
        return f"The Dask worker {worker} has no commdetect. Install it there."
    differences = [
        f"{name} {theirs[name]} (here {version})"
        for name, version in sorted(ours.items())
        if theirs.get(name, version) != version
    ]
    if not differences:
        return None
    return (
        f"The Dask worker {worker} has {first_few(differences, 5)}, so its results could differ. "
        "Install the same versions there."
    )
