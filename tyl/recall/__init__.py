"""Search, look up and list notes."""
