"""The start for one table: the clusters of its distinct rows."""
