"""Persistence: the SQLite database, and the snapshot format of a table."""
