import json
import os
import signal
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import networkx as nx
import pytest

import commdetect
from commdetect.cli import main

EDGES = "a b\nb c\nc a\nc d\nd e\ne f\nf d\n"
COMMAND = [sys.executable, "-m", "commdetect"]


class Dials(commdetect.Method):
    """Splits the nodes in the middle, and has an option of each type."""

    name = "dials"
    dial_rate: float = 1
    dial_sizes: tuple[int, ...] = ()
    dial_word: str = ""
    dial_mode: float | Literal["auto"] | None = 1
    dial_on: bool = False
    dial_off: bool = True

    def run(self, data, context):
        return commdetect.Factors.from_labels([2 * n // data.n_nodes for n in range(data.n_nodes)])


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    Path("edges.txt").write_text(EDGES)
    commdetect.register(Dials)
    yield lambda line: (main(line.split()), *capsys.readouterr())
    commdetect.unregister(Dials)


def test_communities_go_to_stdout_and_messages_to_stderr(run):
    status, out, err = run("detect edges.txt -m dials")
    assert status == 0
    assert out.endswith("Communities:\n  0  3 nodes  a, b, c\n  1  3 nodes  d, e, f\n")
    assert err == "Read edges.txt: 6 nodes, 7 edges, unweighted, undirected.\n"


def test_a_data_set_with_its_own_options(run):
    assert "on 34 nodes" in run("detect karate -m dials")[1]
    out = run("detect lfr --nodes 400 --dataset--seed 1 -m dials")[1]
    assert "on 400 nodes" in out
    assert out.count("and 185 more") == 2


@pytest.mark.parametrize(
    ("typed", "option", "value"),
    [
        ("--dial-rate -0.5", "dial_rate", -0.5),
        ("--dial_rate=1e-3", "dial_rate", 0.001),
        ("--dial-sizes 4,2", "dial_sizes", (4, 2)),
        ("--dial-sizes 4", "dial_sizes", (4,)),
        ("--dial-word 007", "dial_word", "007"),
        ("--dial-mode auto", "dial_mode", "auto"),
        ("--dial-mode none", "dial_mode", None),
        ("--dial-on", "dial_on", True),
        ("--no-dial-off", "dial_off", False),
        ("--method--dial-off false", "dial_off", False),
    ],
)
def test_a_plugins_fields_are_options(typed, option, value, run):
    assert run(f"detect {typed} edges.txt -m dials --save saved")[0] == 0
    assert commdetect.load("saved").options[option] == value


def test_save_start_and_report(run):
    run("detect karate -m dssnmf --ranks 4,2 --beta 0.02 --initializer nndsvd --save one")
    assert run("detect karate --start one --save two --report page.html -o out.csv")[0] == 0
    first, second = commdetect.load("one"), commdetect.load("two")
    assert (second.options["ranks"], second.options["beta"]) == ((4, 2), 0.02)
    assert second.levels[1].labels == first.levels[1].labels
    assert "--start one" in Path("page.html").read_text("utf-8")
    assert commdetect.read_truth("out.csv", second.nodes) == second.communities


def test_out_streams_nothing_but_data(run):
    assert run("detect edges.txt -m dials --out -")[1].splitlines()[1].startswith("a,0,1.0,")
    assert json.loads(run("detect edges.txt -m dials --out json")[1])["nodes"] == list("abcdef")


def test_labels_are_neither_markup_nor_escapes(run):
    Path("odd.csv").write_text('source,target,layer\n[bold]a[/b],"\x1b[2Jb\nc",\x1b[31m\n')
    _, out, err = run("detect odd.csv -m dials")
    assert "[bold]a[/b]" in out
    assert r"\x1b[2Jb\nc" in out
    assert "\x1b" not in out + err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("detect", "Missing argument"),
        ("detekt karate", "detekt"),
        ("detect karat", "Did you mean 'karate'"),
        ("detect missing.csv", "no file or data set called missing.csv"),
        ("detect karate -m dssnfm", "Did you mean 'dssnmf'"),
        ("detect karate --betta 1", "Did you mean --beta"),
        ("detect karate --beta", "--beta needs a value"),
        ("detect karate -m dials --beta 1", "dials has no option 'beta'"),
        ("detect karate -m dssnmf --p 3", "p=3"),
        ("detect karate --ranks 2,4", "must decrease"),
        ("detect karate --ranks many", "whole number"),
        ("detect karate --seed x", "--seed"),
        ("detect karate --delimiter ;", "--delimiter is for files"),
        ("detect karate -m dials --level 3", "no level 3"),
        ("detect karate --start edges.txt", "no saved result"),
        ("evaluate karate -m dials --metrics amy", "Did you mean 'ami'"),
        ("evaluate karate --truth missing.txt", "missing.txt"),
        # With one line only, these show that the graph was not even read.
        ("detect edges.txt --out nowhere/out.csv", "Cannot write"),
        ("detect edges.txt --out out.xyz", ".csv, .json"),
        ("detect edges.txt --save ./edges.txt", "is an input"),
        ("detect . --save edges.txt", "is an input"),
        ("detect edges.txt --save x --report x", "two outputs"),
    ],
)
def test_a_users_error_is_one_line(line, message, run):
    status, out, err = run(line)
    assert status > 0
    assert (out, err.count("\n")) == ("", 1)
    assert message in err
    assert [path.read_text() for path in Path().iterdir()] == [EDGES]


def test_evaluate_a_saved_result_or_a_graph(run):
    Path("truth.csv").write_text("node,group\na,1\nb,1\nc,1\nd,2\ne,2\nf,2\n")
    run("detect edges.txt -m dials --save saved")
    expected = "ari         1.0000\nmodularity  0.3571\n"
    assert run("evaluate saved --truth truth.csv --metrics ari,modularity")[1] == expected
    assert run("evaluate edges.txt -m dials --truth saved --metrics ari,modularity")[1] == expected
    assert "would do nothing" in run("evaluate saved -m leiden")[2]


def test_a_truth_matches_labels_of_another_type(run):
    nx.write_edgelist(nx.karate_club_graph(), "karate.txt")
    Path("halves.txt").write_text(" ".join(map(str, range(17))) + "\n17 18 19\n")
    scores = json.loads(run("evaluate karate -m dials --truth halves.txt --json")[1])
    assert scores["ari"] == 1
    assert "ami" in run("evaluate karate.txt -m dials --truth karate")[1]


def test_version(run):
    assert run("--version") == (0, f"commdetect {version('commdetect')}\n", "")


def test_help_loads_no_numerical_library():
    code = (
        "import sys; from commdetect.cli import main; main([]); main(['detect', '--help']); "
        "sys.exit(sorted({'numpy', 'scipy', 'pandas', 'networkx'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    assert "evaluate" in done.stdout


@pytest.mark.parametrize("out", [[], ["--out", "-"]])
def test_a_closed_pipe_is_quiet(out):
    reading, writing = os.pipe()
    os.close(reading)
    command = [*COMMAND, "detect", "-", *out]
    done = subprocess.run(command, input=b"a a\n", stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert done.stderr.startswith(b"Read standard input: 1 node")
    assert done.stderr.count(b"\n") == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_is_quiet():
    with subprocess.Popen(
        [*COMMAND, "detect", "-"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(b"a b\n" * 100_000)  # More than a pipe holds, so it is being read.
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == (b"", 130)
