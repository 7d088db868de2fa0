"""The runner's hooks."""
