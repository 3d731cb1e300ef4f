"""Find and hide credentials."""
