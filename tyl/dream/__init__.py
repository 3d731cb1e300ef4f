"""Consolidate memory into proposals."""
