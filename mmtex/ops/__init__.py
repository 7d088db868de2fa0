"""Functions on tensors. They need torch alone."""

from mmtex.ops.capture_primitives import capture_primitives
from mmtex.ops.dependence import dependence

__all__ = ["capture_primitives", "dependence"]
