"""The clients' own records of sessions, read for an import and for what no hook reports."""
