"""Proposals: changes that wait for the user to accept or reject them."""
