"""The limits of a container, a shared machine and a full disk."""

import importlib
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pandas as pd
import pyarrow as pa
import pytest

from commdetect import GraphError, detect, kernel, read_graph, require_memory
from commdetect.base import memory
from commdetect.base.atomic import replacing
from commdetect.base.sources import digest_of_package
from commdetect.cli import main
from commdetect.data import context
from commdetect.data.context import count_jobs

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="These limits are those of Linux.")
MB = 10**6


@pytest.mark.parametrize(
    ("own", "folder", "names"),
    [
        ("0::/job/step", "job", ("memory.max", "memory.current", "inactive_file")),
        (
            "3:cpu:/\n4:memory:/docker/abc",
            "memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
        ),
    ],
)
def test_the_memory_limit_of_a_container(own, folder, names, tmp_path, monkeypatch):
    (group := tmp_path / folder).mkdir()
    (group / names[0]).write_text(f"{300 * MB}\n")
    (group / names[1]).write_text(f"{200 * MB}\n")
    (group / "memory.stat").write_text(f"anon 5\n{names[2]} {50 * MB}\n")
    (tmp_path / "own").write_text(own)
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(context, "_limits", context._limits.__wrapped__)
    assert memory.available_memory() == 150 * MB
    assert count_jobs(None) == 1
    with pytest.raises(GraphError, match=r"needs about 0\.2 GB"):
        require_memory(200 * MB, "This", "")


def test_a_limit_on_the_address_space():
    script = (
        "import psutil, resource; from commdetect.base.memory import available_memory\n"
        f"limit = psutil.Process().memory_info().vms + {100 * MB}\n"
        "resource.setrlimit(resource.RLIMIT_AS, (limit, limit)); print(available_memory())"
    )
    assert 50 * MB < int(subprocess.check_output([sys.executable, "-c", script])) <= 100 * MB


def test_a_graph_that_fills_the_memory_is_pointed_to_a_cluster():
    script = (
        "import commdetect, numpy, psutil, resource\n"
        "ends = numpy.broadcast_to(numpy.array([[0], [1]]), (2, 10**9))\n"
        "commdetect.as_graph(edges=ends[:, :9])\n"
        f"limit = psutil.Process().memory_info().vms + {100 * MB}\n"
        "resource.setrlimit(resource.RLIMIT_AS, (limit, limit)); commdetect.as_graph(edges=ends)"
    )
    run = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False
    )
    assert "MemoryError" in run.stderr
    assert run.stderr.count(memory.ON_A_CLUSTER) == 1


@pytest.mark.parametrize("step", ["pyarrow.parquet.read_table", "commdetect.detection.job.Job.run"])
def test_reading_and_detecting_point_to_a_cluster(step, tmp_path, monkeypatch, capsys):
    def fail(*_, **__):
        raise pa.ArrowMemoryError

    pd.DataFrame({"source": [1, 2], "target": [2, 3]}).to_parquet(path := tmp_path / "e.parquet")
    monkeypatch.setattr(step, fail)
    with pytest.raises(MemoryError) as raised:
        detect(read_graph(path))
    assert raised.value.__notes__ == [memory.ON_A_CLUSTER]
    assert main(["detect", str(path)]) == 1
    assert "(--scheduler)" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["", "a.parquet"])
def test_parquet_that_cannot_fit_is_refused_unread(name, tmp_path, monkeypatch):
    pd.DataFrame({"source": range(999), "target": 0}).to_parquet(tmp_path / "a.parquet")
    monkeypatch.setattr(memory, "available_memory", lambda: 9999)
    monkeypatch.delattr("pyarrow.parquet.read_table")
    with pytest.raises(GraphError, match=r"A table of 999 edges needs .* scheduler="):
        read_graph(tmp_path / name)


def test_the_draft_of_a_private_file_is_private(tmp_path):
    (target := tmp_path / "found.csv").touch(0o640)
    with replacing(target) as draft:
        assert draft.stat().st_mode & 0o777 == 0o600
    assert target.stat().st_mode & 0o777 == 0o640


def test_a_full_standard_output():
    command = [sys.executable, "-m", "commdetect", "plugins"]
    with Path("/dev/full").open("w") as full:
        run = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (run.returncode, run.stderr) == (
        1,
        "Error: Cannot write the output: No space left on device.\n",
    )


@pytest.fixture
def compile_afresh(tmp_path, monkeypatch):
    """Return a function that gives a new copy of one kernel, as a new process would have."""
    (tmp_path / "doubling.py").write_text("def double(x):\n    return 2 * x\n")
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "doubling.py"))
    monkeypatch.syspath_prepend(tmp_path)
    yield lambda: kernel(importlib.import_module("doubling").double)
    sys.modules.pop("doubling")


def test_a_kernel_runs_without_any_folder_for_its_cache(compile_afresh, tmp_path):
    (tmp_path / "__pycache__").touch()
    double = compile_afresh()
    assert (double(2), double.stats.cache_path) == (4, None)


def test_a_kernel_runs_although_its_cache_cannot_be_written(compile_afresh, tmp_path):
    double = compile_afresh()
    shutil.rmtree(tmp_path / "__pycache__")
    (tmp_path / "__pycache__").touch()
    assert double(2) == 4


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_a_truncated_cache_is_replaced(ending, share, compile_afresh, tmp_path):
    compile_afresh()(2)
    [file] = tmp_path.glob(f"__pycache__/*.{ending}")
    file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    assert compile_afresh()(2) == 4
    double = compile_afresh()
    assert (double(2), double.stats.cache_hits.total()) == (4, 1)


@pytest.fixture
def import_afresh(tmp_path, monkeypatch):
    """Return a function that imports a plugin's kernel, as a new process would."""
    files = {
        "library/steps.py": "import commdetect\nunit = commdetect.kernel(lambda: 1)\n",
        "plugin/settings.py": "TIMES = 2\n",
        "plugin/kernels.py": (
            "import commdetect, library.steps\nfrom .settings import TIMES\n"
            "@commdetect.kernel\ndef scaled(x):\n    return TIMES * x * library.steps.unit()\n"
        ),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).with_name("__init__.py").touch()
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)

    def forget():
        digest_of_package.cache_clear()
        for name in [name for name in sys.modules if name.split(".")[0] in ("library", "plugin")]:
            del sys.modules[name]

    yield lambda: forget() or importlib.import_module("plugin.kernels").scaled
    forget()


@pytest.mark.parametrize(
    ("name", "old", "new"), [("plugin/settings.py", "2", "6"), ("library/steps.py", "1", "3")]
)
def test_an_upgrade_of_another_file_renews_a_kernel(name, old, new, import_afresh, tmp_path):
    assert import_afresh()(1) == 2
    scaled = import_afresh()
    assert (scaled(1), scaled.stats.cache_hits.total()) == (2, 1)
    (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new))
    assert scaled(1.0) == 2  # A process that is still running must not save this as the new code.
    scaled = import_afresh()
    assert (scaled(1.0), scaled(1)) == (6, 6)
    assert len(list(tmp_path.glob("plugin/__pycache__/*.nbi"))) == 1
