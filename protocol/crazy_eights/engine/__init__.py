"""The rules of the game, with no I/O, clock or global random state."""
