"""The public data sets, one a file, and their downloads."""
