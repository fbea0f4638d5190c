from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

import commdetect
from commdetect import Features, GraphError, detect
from commdetect.cli import main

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


def test_another_graph_can_be_chosen(cells):
    own = cells.obsp.pop("connectivities")
    cells.obsp["scvi_connectivities"] = own
    assert "obsp['scvi_connectivities']" in detect(cells).notes[0]
    cells.obsp["mine"], cells.obsp["pca_connectivities"] = 2 * own, 3 * own
    cells.uns["wnn"] = {"connectivities_key": "mine"}
    with pytest.raises(GraphError, match=r"several graphs.*neighbors_key"):
        detect(cells)
    for key, weight in {"scvi": 1, "wnn": 2, "mine": 2, "pca_connectivities": 3}.items():
        result = detect(cells, neighbors_key=key)
        assert result.graph.adjacency.max() == weight
    for options in {"start": result}, {"method": result.method, **result.options}:
        assert detect(cells, **options).graph.adjacency.max() == 3
    with pytest.raises(GraphError, match="no graph 'umap'"):
        detect(cells, neighbors_key="umap")


def test_own_columns_stay_and_names_arrive(cells):
    cells.obs["community"] = "site A"
    result = detect(cells)
    copy = result.rename({0: "T cell"}).annotate(cells)
    assert (copy.obs["input_community"] == "site A").all()
    assert (copy.obs["community_name"] == copy.obs["community"].map({"0": "T cell"})).sum() == 30
    again = result.annotate(copy)
    assert set(copy.obs) - set(again.obs) == {"community_name"}
    assert (again.obs.shape[1], list(again.obsm)) == (5, ["memberships"])
    keyed = result.annotate(cells, key_added="fine")
    assert list(keyed.obs) == ["kind", "community", "fine", "fine_communities", "fine_membership"]
    assert keyed.obs["fine"].tolist() == copy.obs["community"].tolist()


def test_a_subset_is_written_back_to_a_backed_file(cells, tmp_path):
    cells.write_h5ad(tmp_path / "cells.h5ad")
    backed = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    result = detect(backed[100:])
    result.annotate(backed).write_h5ad(tmp_path / "copy.h5ad")
    copy = anndata.read_h5ad(tmp_path / "copy.h5ad")
    assert copy.obs["community"].dropna().astype(int).to_dict() == result.labels
    assert copy.obsm["memberships"].sum(axis=1).round().tolist() == [0] * 100 + [1] * 260
    assert np.array_equal(copy.X, backed.X[:])
    assert (list(backed.obs), result.annotate(backed[100:]).n_obs) == (["kind"], 260)


@pytest.mark.parametrize("dtype", ["Int64", "boolean", "string", "Float64"])
def test_a_column_with_missing_values_is_kept(dtype, cells):
    cells.obs["x"] = pd.array([None, *[0, 1] * 179, 1]).astype(dtype)
    assert commdetect.as_graph(cells).attributes["x"].isna().tolist() == [True] + [False] * 359


def test_an_h5ad_file_is_read_as_its_anndata_is(cells, tmp_path):
    path, saved = str(tmp_path / "cells.h5ad"), str(tmp_path / "found")
    cells.obsp["other_connectivities"] = 2 * cells.obsp["connectivities"]
    cells.obs["third"] = pd.Categorical(np.arange(len(cells)) % 3)
    cells.write_h5ad(path)
    graph, expected = commdetect.read_graph(path), commdetect.as_graph(cells)
    assert graph.nodes == expected.nodes
    assert graph.attributes.equals(expected.attributes)
    assert (graph.adjacency != expected.adjacency).nnz == 0
    assert commdetect.read_truth(path, column="third")[0] == set(cells.obs_names[::3])

    assert not main(["detect", path, "--neighbors-key", "other", "--save", saved])
    assert commdetect.load(saved).data.adjacency.sum() == 2 * graph.adjacency.sum()
    Path(path).write_bytes(Path(path).read_bytes()[:2000])
    with pytest.raises(commdetect.FileError, match="truncated"):
        commdetect.read_graph(path)


def test_an_h5ad_file_gives_points_features_and_attributes(cells, tmp_path, capsys):
    path, saved = str(tmp_path / "cells.h5ad"), str(tmp_path / "found")
    cells.obsm["X_pca"] = cells.X[:, :6]
    cells.write_h5ad(path)
    for flags, matrix in [([], cells.obsm["X_pca"]), (["--use-rep", "X"], cells.X)]:
        assert not main(["detect", path, "--points", *flags, "--attributes", path, "--save", saved])
        result = commdetect.load(saved)
        assert result.labels == detect(Features(matrix, cells.obs_names)).labels
        assert result.data.attributes["kind"].tolist() == cells.obs["kind"].tolist()
    assert not main(["detect", path, "--features", path, "--save", saved])
    assert commdetect.load(saved).nodes == list(cells.obs_names)
    assert main(["detect", path, "--points", "--use-rep", "pca"]) == 1
    assert "X_pca" in capsys.readouterr().err.splitlines()[-1]
