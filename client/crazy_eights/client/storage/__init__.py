"""The files that a player keeps between runs: preferences, saved sessions and statistics."""
