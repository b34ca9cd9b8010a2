"""Errors, files, text and processes. Nothing here imports another package of the project."""
