"""Numerical building blocks that plugin families share: see docs/plugins.md."""
