"""Rules that guard: the calls that a note is about, and the record of those that it has stopped."""
