"""The start for one graph: a scale that searches agree on, cut at its bottlenecks."""
