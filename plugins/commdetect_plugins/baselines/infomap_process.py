"""A script that runs igraph's Infomap, and writes one line of JSON for each trial.

igraph has one random generator for a whole process, and no way to ask which. So seeding it in the
user's process would lose any that they gave it.
"""

import json
import random
import sys

if __name__ == "__main__":
    request = json.load(sys.stdin)
    sys.path[:] = request["path"]
    sys.modules.update(dict.fromkeys(["matplotlib", "plotly"]))  # type: ignore[arg-type]

    import igraph  # It would load those two to draw, which takes longer than a small run.

    graph = igraph.Graph(request["n_nodes"], request["ends"])
    for seed in request["seeds"]:
        random.seed(seed)
        found = graph.community_infomap(edge_weights=request["weights"], trials=1)
        print(json.dumps([found.codelength, found.membership]), flush=True)
