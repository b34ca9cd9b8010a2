"""House players and the coach."""
