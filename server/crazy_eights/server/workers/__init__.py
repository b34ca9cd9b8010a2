"""Computes slow house moves, hints and reviews in subprocesses, so that no table blocks."""
