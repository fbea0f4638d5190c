"""The rules for tables of edges, which files and DataFrames share."""
