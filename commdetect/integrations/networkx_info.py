"""Tells networkx what the backend offers. Every ``import networkx`` runs this: import nothing."""

_JOBS = {"n_jobs : int, optional": "The number of threads; by default all cores."}
_ITERATIONS = {
    "n_iterations : int, optional (default=2)": "How often Leiden runs, each from its last answer."
}


def get_info() -> dict[str, object]:
    """Return the backend's description, which networkx adds to its functions' docstrings."""
    parameters = {"louvain": _JOBS, "leiden": _JOBS | _ITERATIONS}
    return {
        "backend_name": "commdetect",
        "project": "commdetect",
        "package": "commdetect",
        "short_summary": "Louvain and Leiden, compiled and on all cores.",
        "functions": {
            f"{algorithm}_{output}": {"additional_parameters": own}
            for algorithm, own in parameters.items()
            for output in ("communities", "partitions")
        },
    }
