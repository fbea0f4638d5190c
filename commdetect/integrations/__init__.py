"""commdetect inside other libraries. Importing networkx imports this, so it stays empty."""
