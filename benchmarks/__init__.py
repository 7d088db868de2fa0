"""Speed and memory, each beside its alternative in one run. See docs/benchmarks.md."""
