"""The game server: the only package that knows the hidden cards of a live game."""
