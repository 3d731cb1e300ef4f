"""Read the vault's past, take changes back, merge versions and rewrite commits."""
