"""Label propagation (Raghavan, Albert and Kumara, 2007) as a commdetect plugin."""

from __future__ import annotations

from dataclasses import replace

from pydantic import Field

import commdetect


class LabelPropagation(commdetect.Method):
    """Let each node take the label that weighs most among its neighbours, until none changes."""

    name = "propagation"

    max_sweeps: int = Field(default=100, ge=1)
    """The most passes over the nodes."""

    def run(self, data: commdetect.Graph, context: commdetect.Context) -> commdetect.Factors:
        import numpy as np  # Imported here, so that listing plugins stays quick.

        edges, labels = data.adjacency, np.arange(data.n_nodes)
        for sweep in range(self.max_sweeps):
            context.progress("Propagating labels", sweep, self.max_sweeps)
            before = labels.copy()
            for node in context.rng.permutation(data.n_nodes):
                row = slice(edges.indptr[node], edges.indptr[node + 1])
                offered, offer = np.unique(labels[edges.indices[row]], return_inverse=True)
                votes = np.bincount(offer, weights=edges.data[row])
                winners = offered[votes == votes.max()]
                if labels[node] not in winners:
                    labels[node] = context.rng.choice(winners)
            if (labels == before).all():
                return commdetect.Factors.from_labels(labels)
        return replace(commdetect.Factors.from_labels(labels), converged=False)


@commdetect.hookimpl
def commdetect_methods() -> list[type[commdetect.Method]]:
    return [LabelPropagation]
