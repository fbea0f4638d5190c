"""What a component is, how it is found, and how it is held to its contract."""
