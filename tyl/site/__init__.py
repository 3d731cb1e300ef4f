"""The vault as a website."""
