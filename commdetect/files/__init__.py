"""Reads graphs and tables, writes exports, and saves results."""
