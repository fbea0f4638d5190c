import threading

import networkx as nx

import commdetect
from commdetect.base import progress


def test_a_long_run_shows_its_task_on_a_terminal(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    with progress.progress_bar(True) as report:
        for timer in threading.enumerate():
            if isinstance(timer, threading.Timer) and timer.interval == 0:
                timer.join()
        report("Sweeping [b]", 1, 4)
    shown = capsys.readouterr()
    assert "Sweeping [b]" in shown.err
    assert shown.out == ""


def test_nothing_is_drawn_off_a_terminal(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    commdetect.detect(nx.karate_club_graph())
    assert capsys.readouterr() == ("", "")


def test_a_bar_says_when_a_kernel_is_being_compiled(monkeypatch):
    seen = []
    with progress.progress_bar(True):
        monkeypatch.setattr(progress, "_SWITCHES", [*progress._SWITCHES, seen.append])
        assert commdetect.kernel(lambda x: 2 * x)(2) == 4
        monkeypatch.undo()
    assert seen == [True, False]
    assert progress._SWITCHES == []
