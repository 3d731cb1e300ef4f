"""Ask a language model, through a key or a coding client."""
