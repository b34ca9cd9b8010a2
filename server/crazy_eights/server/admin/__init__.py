"""Administration of a running server: the RPC behind `crazy-eights admin`, and metrics."""
