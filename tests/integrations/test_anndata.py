import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

import commdetect
from commdetect import Features, GraphError, detect

anndata = pytest.importorskip("anndata")


@pytest.fixture
def cells():
    points, truth = make_blobs(360, 10, centers=12, random_state=0)
    names = [f"cell {at}" for at in range(360)]
    known = pd.DataFrame({"kind": pd.Categorical([f"type {at}" for at in truth])}, index=names)
    graph = kneighbors_graph(points, 15).astype(np.float32)
    return anndata.AnnData(points, known, obsp={"connectivities": graph.maximum(graph.T)})


def test_the_neighbour_graph_is_used_and_a_copy_is_annotated(cells, tmp_path):
    detect(cells).save(tmp_path / "saved")
    result = commdetect.load(tmp_path / "saved")
    assert result.nodes == list(cells.obs_names)
    assert result.graph.attributes["kind"].tolist() == cells.obs["kind"].tolist()
    result.annotate(cells[::-1]).write_h5ad(tmp_path / "cells.h5ad")
    copy = anndata.read_h5ad(tmp_path / "cells.h5ad")
    assert (list(cells.obs), list(cells.obsm)) == (["kind"], [])
    assert list(copy.obs["community"].cat.categories) == list(map(str, range(12)))
    assert adjusted_rand_score(copy.obs["kind"], copy.obs["community"]) == 1
    assert (copy.obsm["memberships"].argmax(axis=1) == copy.obs["community"].cat.codes).all()


def test_without_a_graph_the_advice_works(cells):
    del cells.obsp["connectivities"]
    with pytest.raises(GraphError, match=r"Features\(adata.obsm"):
        detect(cells)
    copy = detect(Features(cells.X, nodes=cells.obs_names)).annotate(cells)
    assert adjusted_rand_score(copy.obs["kind"], copy.obs["community"]) == 1


def test_repeated_names_are_refused(cells):
    cells.obs_names = ["same", *cells.obs_names[1:-1], "same"]
    with pytest.raises(GraphError, match=r"'same'.*obs_names_make_unique"):
        detect(cells)


def test_stability_takes_it(cells):
    assert commdetect.stability(cells, 3, n_jobs=1).score > 0.9
