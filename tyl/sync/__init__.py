"""Exchange changes with the remote."""
