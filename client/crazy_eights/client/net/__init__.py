"""Addresses, TLS, the sans-I/O client protocol and its blocking driver."""
