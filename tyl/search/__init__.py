"""The search engine: keywords and vectors over any documents. It knows nothing of notes."""
