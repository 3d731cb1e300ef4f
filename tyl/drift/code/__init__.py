"""Read a project's code and its history."""
