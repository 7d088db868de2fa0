"""The accuracy studies behind docs/results.md."""

from experiments import cached_resnet, variants  # noqa: F401  Registers their types, in every worker too.
