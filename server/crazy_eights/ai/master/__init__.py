"""The strongest level: an opponent model, a policy network and an exact endgame solver."""
