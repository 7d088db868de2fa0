"""Models from a folder in minutes, on a backbone that stays frozen."""
