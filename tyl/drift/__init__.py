"""Find the notes and the lines of instruction files that are no longer true."""
