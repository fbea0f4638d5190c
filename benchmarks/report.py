"""The size of a 100,000-node report, and how fast it is written, opens and responds.

    python benchmarks/report.py [--nodes N] [--method NAME]

The browser is headless Chromium without a graphics card, so it draws on the CPU.
"""

import argparse
import hashlib
import statistics
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import commdetect

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
from headless import chromium, painted, show

ACTIONS = ["zoom", "drag", "hover", "search", "level switch"]


def graphs(nodes):
    plain = commdetect.as_graph(commdetect.load_dataset("planted-overlap", nodes=nodes).graph)
    yield "planted overlap", plain
    # Neither random labels nor random weights compress, which is the worst case for size.
    labels = [hashlib.sha256(str(node).encode()).hexdigest() for node in plain.nodes]
    sources, targets, _ = plain.edges()
    weights = np.random.default_rng(0).lognormal(sigma=0.5, size=len(sources))
    weighted = commdetect.Graph.from_edges(plain.nodes, sources, targets, weights)
    yield "the same, weighted, with 64-character labels", replace(weighted, nodes=labels)


def milliseconds(page, action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    painted(page)
    return 1000 * (time.perf_counter() - start)


def responses(page, label):
    """Return the times of each of ACTIONS, from the input until the page is drawn again."""
    box = page.locator("#map").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 3
    path = [(x + 9 * step, y + 5 * step) for step in range(1, 16)]
    page.mouse.move(x, y)
    zoom = [milliseconds(page, page.mouse.wheel, 0, -100) for _ in range(16)]
    hover = [milliseconds(page, page.mouse.move, *point) for point in path]
    page.click("#zoom-fit")
    page.mouse.move(x, y)
    page.mouse.down()
    drag = [milliseconds(page, page.mouse.move, *point) for point in path]
    page.mouse.up()
    page.focus("#search")
    search = [milliseconds(page, page.keyboard.type, letter) for letter in label[:8]]
    switches = page.locator("#switch input:not(:checked)").element_handles()
    switch = [milliseconds(page, radio.dispatch_event, "click") for radio in switches]
    return zoom, drag, hover, search, switch


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=100_000)
    parser.add_argument("--method", default="auto")
    options = parser.parse_args()

    print("Responses are in ms: the median, and in brackets the slowest.\n")
    columns = ["Graph", "Edges", "Communities by level", "Detect s", "Write s", "MB", "Open s"]
    columns += [action.capitalize() for action in ACTIONS]
    print(f"| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    commdetect.detect(commdetect.load_dataset("planted-overlap").graph, options.method)
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        path = Path(folder, "report.html")
        for name, graph in graphs(options.nodes):
            page = browser.new_page(viewport={"width": 1280, "height": 900})
            times = [time.perf_counter()]
            result = commdetect.detect(graph, options.method)
            times.append(time.perf_counter())
            result.report(path)
            times.append(time.perf_counter())
            show(page, path)
            detecting, writing, opening = np.diff([*times, time.perf_counter()])

            cells = [name, f"{graph.n_edges:,}"]
            cells.append(", ".join(str(level.n_communities) for level in result.levels))
            cells += [f"{x:.1f}" for x in (detecting, writing, path.stat().st_size / 1e6, opening)]
            for taken in responses(page, str(graph.nodes[-1])):
                cells.append(f"{statistics.median(taken):.0f} ({max(taken):.0f})" if taken else "–")
            print(f"| {' | '.join(cells)} |", flush=True)
            page.close()


if __name__ == "__main__":
    main()
