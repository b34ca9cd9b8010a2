"""Plays, measures and checks bots without a server: `arena`, `tournament` and `check`."""
