"""Readers and writers of users' files: rules, replays and bots."""
