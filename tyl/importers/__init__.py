"""Bring in notes and sessions from other tools."""
