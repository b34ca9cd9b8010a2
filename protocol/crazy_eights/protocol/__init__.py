"""The wire protocol: messages, their codec and their schema."""
