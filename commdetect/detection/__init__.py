"""Runs components: detection, continuation, prediction and evaluation."""
