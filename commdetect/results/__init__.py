"""Levels, results and known communities."""
