"""The built-in algorithms and metrics. Each family is a package with its own entry point."""
