"""Remakes the four pictures of concepts.md: python docs/images/make_concepts.py"""

from io import BytesIO
from pathlib import Path

import matplotlib.pyplot as plt
import networkx as nx
from PIL import Image

import commdetect

HERE = Path(__file__).resolve().parent


def panels(count, height=3.4):
    return plt.subplots(1, count, figsize=(9, height), layout="constrained")


def draw(result, ax, title, **options):
    commdetect.plot.network(result, ax, **{"labels": False, "legend": False, **options})
    ax.set_title(title, fontsize=11)


def levels():
    sample = commdetect.load_dataset(
        "hierarchical", branching=(3, 2, 2), community_size=9, degrees=(6, 1.5, 0.4, 0.1)
    )
    result = commdetect.detect(sample.graph, ranks=(12, 4, 2))
    figure, axes = panels(len(result.levels))
    for index, (level, ax) in enumerate(zip(result.levels, axes, strict=True)):
        draw(result, ax, f"Level {index}: {level.n_communities} communities", level=index)
    return figure


def overlap():
    graph = nx.Graph()
    for members in (range(8), range(7, 15), range(13, 21)):
        graph.update(nx.complete_graph(members))
    result = commdetect.detect(graph)
    positions = nx.spring_layout(graph, seed=2, iterations=500)
    figure, (left, right) = panels(2)
    partition = commdetect.from_labels(graph, result.labels)
    draw(partition, left, "Partition: one community for each node", positions=positions)
    draw(result, right, "Overlap: shared nodes are drawn as pies", positions=positions)
    return figure


def resolution():
    graph = nx.ring_of_cliques(24, 5)
    positions = nx.kamada_kawai_layout(graph)
    figure, axes = panels(3)
    for value, ax in zip((0.1, 0.5, None), axes, strict=True):
        result = commdetect.detect(graph, resolution=value)
        setting = "Chosen by detect" if value is None else f"Resolution {value}"
        draw(result, ax, f"{setting}: {len(result.communities)} communities", positions=positions)
    return figure


def confidence():
    graph = nx.les_miserables_graph()
    result = commdetect.detect(graph)
    for u, v, edge in graph.edges(data=True):
        edge["length"] = 1 if result.labels[u] == result.labels[v] else 2
    positions = nx.kamada_kawai_layout(graph, weight="length")
    figure, (left, right) = panels(2, height=4.2)
    draw(result, left, "Communities", positions=positions)
    nx.draw_networkx_edges(graph, positions, ax=right, edge_color="0.8", width=0.5)
    discs = nx.draw_networkx_nodes(
        graph,
        positions,
        ax=right,
        node_color=result.best.confidence,
        cmap="inferno",
        vmin=0,
        vmax=1,
        node_size=55,
        edgecolors="0.3",
        linewidths=0.5,
    )
    right.set(aspect="equal", xlim=left.get_xlim(), ylim=left.get_ylim())
    right.set_title("Confidence: darker nodes could belong elsewhere", fontsize=11)
    right.set_axis_off()
    figure.colorbar(discs, shrink=0.6, label="Confidence")
    return figure


def main():
    for picture in (levels, overlap, resolution, confidence):
        picture().savefig(drawn := BytesIO(), dpi=130, bbox_inches="tight")
        # A palette keeps the file small.
        small = Image.open(drawn).convert("RGB").quantize(256, dither=Image.Dither.NONE)
        small.save(HERE / f"{picture.__name__}.png", optimize=True)


if __name__ == "__main__":
    main()
