"""Functions on tensors. They need torch alone."""

from mmtex.ops.backends import last_backends, use_backend
from mmtex.ops.box_counting_dimension import box_counting_dimension
from mmtex.ops.capture_primitives import capture_primitives
from mmtex.ops.dependence import dependence
from mmtex.ops.gated_upsample import gated_upsample
from mmtex.ops.upsampled_cross_entropy import upsampled_cross_entropy

__all__ = [
    "box_counting_dimension",
    "capture_primitives",
    "dependence",
    "gated_upsample",
    "last_backends",
    "upsampled_cross_entropy",
    "use_backend",
]
