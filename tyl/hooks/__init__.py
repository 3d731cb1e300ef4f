"""Answer the clients' hooks."""
