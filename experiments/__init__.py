"""The accuracy studies behind docs/results.md."""
