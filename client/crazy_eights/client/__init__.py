"""The client: the core that holds one player's session, two front ends, and the bot kit."""
