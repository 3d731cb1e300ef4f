"""Learn notes from a captured session."""
