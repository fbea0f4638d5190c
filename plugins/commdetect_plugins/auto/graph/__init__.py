"""The initial partition of one graph: choose a resolution, then split at bottlenecks."""
