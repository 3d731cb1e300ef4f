"""The user's repository: where things are in it, and how they are read, saved and committed."""
