"""Sessions with an agent: what was captured of them, and what is learned from them."""
