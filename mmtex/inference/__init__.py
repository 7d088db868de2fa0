"""A stored model at work."""
