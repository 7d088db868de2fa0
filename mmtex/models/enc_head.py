"""EncNet's head: Zhang et al., "Context Encoding for Semantic Segmentation", CVPR 2018."""

from typing import Any

from mmseg.models import decode_heads

from mmtex.layers import Encoding
from mmtex.models.fused_loss import FusedLossHead


class EncHead(decode_heads.EncHead, FusedLossHead):
    """mmseg's head, with its arguments, keys and results, whose encoding forms no residuals.

    Args:
        **options: Those of mmseg's ``EncHead``.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.enc_module.encoding[0] = Encoding(self.channels, self.num_codes)
