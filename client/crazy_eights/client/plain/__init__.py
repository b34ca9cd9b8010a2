"""The line mode: the whole game in sentences, for screen readers, pipes and dumb terminals."""
