"""Tables and their games, without I/O: requests and timers in, replies and journal out."""
