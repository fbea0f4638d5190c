"""Reads the graph of nearest neighbours that an AnnData holds. anndata itself is never imported."""

from __future__ import annotations

from typing import Any

from ..base.errors import GraphError
from .kinds import is_instance


def is_anndata(data: object) -> bool:
    return is_instance(data, "anndata", "AnnData")


def observation_names(data: Any) -> list[Any]:
    if not data.obs_names.is_unique:
        repeated = data.obs_names[data.obs_names.duplicated()][0]
        raise GraphError(
            f"Several observations are called {repeated!r}. Call obs_names_make_unique."
        )
    return data.obs_names.tolist()


def neighbour_matrix(data: Any) -> Any:
    key = data.uns.get("neighbors", {}).get("connectivities_key", "connectivities")
    if key not in data.obsp:
        others = [name for name in data.obsp if name.endswith("connectivities")]
        hint = (
            f" For the graph that it has, set obsp[{key!r}] = obsp[{others[0]!r}]."
            if others
            else ""
        )
        raise GraphError(
            f"The AnnData has no neighbour graph in obsp[{key!r}]. Run scanpy.pp.neighbors, or "
            f"pass commdetect.Features(adata.obsm['X_pca'], nodes=adata.obs_names).{hint}"
        )
    return data.obsp[key]
