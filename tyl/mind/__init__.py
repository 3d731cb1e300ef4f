"""People, preferences, the journal and memos."""
