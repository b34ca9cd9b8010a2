"""The click commands of `crazy-eights`."""
