"""Read the clients' own transcripts."""
