"""The index of a vault's notes, which is always checked against the files."""
