"""The input, converted once: graphs, views, features, and the context of a run."""
