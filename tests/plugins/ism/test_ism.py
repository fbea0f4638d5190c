import tracemalloc

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

import commdetect
from commdetect import Features, GraphError, detect


def wrapped(frames):
    return {name: Features(frame) for name, frame in frames.items()}


@pytest.mark.parametrize(
    "options",
    [{}, {"ranks": 3, "embedding_size": 4}, {"straighten": 3, "fast_rule": True}],
)
def test_tables_give_labelled_outputs(tables, nmi, options):
    frames, truth = tables
    result = detect(wrapped(frames), "ism", **options)
    assert nmi(result.labels, truth) == 1
    assert_allclose(np.linalg.norm(result.best.factor, axis=0), [1, 1, 1])
    assert result.view_loadings.index.tolist() == ["counts", "signed"]
    first = result.view_mapping[result.labels["row 0"]]
    assert sorted(first["counts"].nlargest(3).index) == list("abc")
    assert (first["counts"] == 0).sum() >= 5
    assert np.sign(first["signed"][["w", "x", "y"]]).tolist() == [1, -1, 0]


def test_relative_error_is_that_of_the_scores_and_the_mapping(tables):
    table = tables[0]["counts"]
    result = detect(Features(table), "ism", ranks=3)
    scaled = (table / table.max()).to_numpy()
    residual = scaled - result.best.factor @ result.view_mapping.to_numpy().T
    assert result.relative_error == pytest.approx(np.linalg.norm(residual) / np.linalg.norm(scaled))
    assert result.relative_error < 0.25


@pytest.mark.parametrize("scaling", ["max", "range"])
def test_neither_units_nor_row_order_nor_storage_matter(tables, scaling):
    frames, _ = tables
    signed = frames["signed"][::-1] * [1e-9, 1, 5, 1e9]
    other = {
        "counts": Features(frames["counts"]),
        "signed": Features(csr_array(signed.to_numpy()), nodes=signed.index),
    }
    one, two = (
        detect(views, "ism", ranks=3, scaling=scaling) for views in (wrapped(frames), other)
    )
    assert_allclose(one.best.factor, two.best.factor, atol=1e-6)


def test_absent_rows_and_holes_are_missing_and_not_zero(tables):
    frames, _ = tables
    complete = detect(wrapped(frames), "ism", ranks=3)
    holes = np.random.default_rng(0).random((120, 9)) < 0.1
    gappy = {"counts": frames["counts"].mask(holes), "signed": frames["signed"][40:]}
    result = detect(wrapped(gappy), "ism", ranks=3)
    assert sorted(map(sorted, result.partition)) == sorted(map(sorted, complete.partition))
    ratio = result.best.factor.max(axis=1) / complete.best.factor.max(axis=1)
    assert np.median(ratio[:40]) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(("noise", "least"), [(0.05, 0.8), (0.3, 0.7)])
def test_layers_carry_their_own_communities(planted, nmi, noise, least):
    views, truth = planted(p_noise=noise)
    result = detect(views, "ism")
    assert len(result.partition) == 4
    assert nmi(result.labels, truth) > least
    carriers = result.view_loadings.loc[["layer 1", "layer 2"]].idxmax()
    assert sorted(carriers) == ["layer 1", "layer 1", "layer 2", "layer 2"]


@pytest.mark.parametrize("assigner", commdetect.components("assigner"))
def test_every_assigner_and_evaluator_works_on_tables(tables, assigner):
    frames, truth = tables
    result = detect(wrapped(frames), "ism", ranks=3, assigner=assigner)
    scores = commdetect.evaluate(result, truth, list(commdetect.components("evaluator")))
    assert scores["nmi"] == pytest.approx(1)
    assert scores["modularity"] == pytest.approx(2 / 3, abs=0.01)


def test_several_ranks_and_more_ranks_than_features(tables):
    result = detect(Features(tables[0]["counts"][["a", "d"]]), "ism", ranks=(3, 2))
    assert [level.factor.shape for level in result.levels] == [(120, 3), (120, 2)]


def test_one_graph(nmi):
    graph = nx.disjoint_union(nx.cycle_graph(4), nx.cycle_graph(3))
    assert sorted(map(sorted, detect(graph, "ism").partition)) == [[0, 1, 2, 3], [4, 5, 6]]


def test_sparse_views_stay_sparse(planted):
    views, _ = planted(nodes=4000, p_in=0.02, p_out=0.0005, p_noise=0.001)
    detect(planted()[0], "ism", ranks=4)  # Compiling takes memory of its own.
    tracemalloc.start()
    try:
        detect(views, "ism", ranks=4)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 4000 * 4000 * 8 / 2


def test_a_single_view_method_names_those_that_take_views(planted):
    with pytest.raises(GraphError, match=r"3 views.*auto.*ism"):
        detect(planted()[0], "dssnmf")
