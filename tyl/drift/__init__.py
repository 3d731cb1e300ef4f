"""Find the notes that are no longer true."""
