"""Stored models: their files, what they were trained on, and where weights come from."""
