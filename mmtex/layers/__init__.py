"""Modules made of the ops. They need torch alone."""

from mmtex.layers.dependence_learning import DependenceLearning
from mmtex.layers.dsr import DSR
from mmtex.layers.primitive_capturing import PrimitiveCapturing

__all__ = ["DSR", "DependenceLearning", "PrimitiveCapturing"]
