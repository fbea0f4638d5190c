"""Stages talk through typed fields, and the host owns the fall-back to a fresh start."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import commdetect
from commdetect import Factors, Features, detect

KARATE = nx.karate_club_graph()


def starting_from(labels, **fields):
    class Given(commdetect.Initializer):
        name = "given"

        def initialize(self, graph, context):
            return replace(Factors.from_labels(labels), **fields)

    return Given


@pytest.fixture
def blocks():
    return nx.planted_partition_graph(6, 20, 0.6, 0.02, seed=0)


@pytest.mark.parametrize("labels", [np.arange(34), np.arange(34) // 2, np.arange(34) % 4])
def test_details_and_notes_do_not_steer_the_factorizer(labels):
    chatter = {"details": {"resolution": 1.0, "priors": 3}, "notes": ["No structure was found"]}
    plain, chatty = (detect(KARATE, initializer=starting_from(labels, **f)) for f in ({}, chatter))
    assert chatty.partition == plain.partition
    assert chatty.verdict is None
    assert nx.community.modularity(KARATE, plain.partition) > 0.35


def test_the_host_words_the_verdict():
    result = detect(KARATE, initializer=starting_from(np.zeros(34), verdict="no structure"))
    assert result.verdict == "no structure"
    assert "No structure was found" in repr(result)
    with pytest.raises(commdetect.PluginError, match="verdict 'maybe'"):
        detect(KARATE, initializer=starting_from(np.zeros(34), verdict="maybe"))


def test_a_fresh_start_runs_the_initializer_that_was_asked_for(blocks):
    options = {"initializer": "louvain", "resolution": 0.01}
    other = nx.relabel_nodes(blocks, {node: node * 7 % 120 for node in blocks})
    later = detect(other, start=detect(blocks, **options))
    assert later.options["initializer"] == "louvain"
    assert len(later.partition) == 1 < len(detect(other).partition)


def test_the_evidence_after_a_start_is_the_new_graphs(blocks):
    earlier = detect(blocks)
    blocks.remove_edges_from(list(blocks.edges)[::25])
    evidence = detect(blocks, start=earlier).details["evidence"]
    assert evidence == pytest.approx(detect(blocks).details["evidence"])
    assert evidence != pytest.approx(earlier.details["evidence"], rel=0.01)


def test_a_table_can_join_a_graph_in_a_continued_run_and_leave_again(blocks):
    table = np.eye(6)[np.arange(120) // 20] + np.random.default_rng(0).normal(0, 0.1, (120, 6))
    earlier = detect(blocks, max_iter=40, assigner="argmax")
    later = detect([blocks, Features(table)], start=earlier)
    assert later.partition == earlier.partition
    kept = {name: later.options[name] for name in ("factorizer", "max_iter", "assigner")}
    assert kept == {"factorizer": "joint", "max_iter": 40, "assigner": "argmax"}
    assert detect(blocks, start=later).options == earlier.options


def test_state_comes_back_only_to_the_factorizer_that_left_it(blocks):
    class Counting(commdetect.Factorizer):
        name = "counting"

        def factorize(self, data, start, context):
            return Factors(start.layers, state=(start.state or 0) + 1)

    first = detect(blocks, Counting, start=detect(blocks))
    assert (first.state, detect(blocks, Counting, start=first).state) == (1, 2)
