"""Save, confirm, edit and forget notes."""
