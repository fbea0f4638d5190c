import sys
from importlib.metadata import PathDistribution

import pytest

from commdetect.plugin.registry import Registry, registry

IMPORTS = "from commdetect import Factors, Method, hookimpl\n"


@pytest.fixture(autouse=True)
def _restore_registry(monkeypatch):
    """Let a test register components and plugins as it likes."""
    monkeypatch.setattr(registry(), "entries", list(registry().entries))
    monkeypatch.setattr(registry(), "failures", list(registry().failures))


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Return a function that lays out a distribution with one plugin module, and discovers it."""
    monkeypatch.syspath_prepend(tmp_path)
    modules = []

    def discover(**sources):
        points = []
        for name, source in sources.items():
            modules.append(f"{name}_plugin")
            (tmp_path / f"{name}_plugin.py").write_text(IMPORTS + source)
            info = tmp_path / f"{name}-1.2.dist-info"
            info.mkdir()
            (info / "METADATA").write_text(f"Name: {name}\nVersion: 1.2\n")
            (info / "entry_points.txt").write_text(f"[commdetect]\n{name} = {name}_plugin\n")
            points += PathDistribution(info).entry_points
        found = Registry.discover(points)
        registry().entries += found.entries
        registry().failures = found.failures
        return found

    yield discover
    for module in modules:
        sys.modules.pop(module, None)
