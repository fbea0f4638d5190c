"""The base classes of components, their discovery, and the checks of what they return."""
