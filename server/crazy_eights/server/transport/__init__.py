"""Moves bytes between sockets and connections. No lower layer touches a socket."""
