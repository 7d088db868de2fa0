"""Texture modelling for PyTorch, MMSegmentation and MMPretrain."""

from mmtex import layers, ops

__version__ = "0.1.0"
__all__ = ["layers", "ops"]
