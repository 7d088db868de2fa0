"""Texture modelling for PyTorch, MMSegmentation and MMPretrain."""

from importlib import import_module
from types import ModuleType

__version__ = "0.2.0"


def __getattr__(name: str) -> ModuleType:
    # Imported on use, so that `mmtex --help` does not wait for torch.
    if name in ("apis", "layers", "ops"):
        return import_module(f"mmtex.{name}")
    raise AttributeError(f"module 'mmtex' has no attribute {name!r}")
