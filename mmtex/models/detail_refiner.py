"""The refiner as a part of `EncoderDecoder`."""

from typing import Any

from mmtex import layers
from mmtex.models.norms import norm_layer


class DetailRefiner(layers.DetailRefiner):
    """Sharpens the decode head's logits by the image. It is the identity when new::

        model = dict(type="mmtex.EncoderDecoder", refiner=dict(type="mmtex.DetailRefiner"))

    Args:
        stride: That of the logits. The segmenter passes it, and all the widths.
        factor: How many times the logits are enlarged, an odd number. By default it is the largest
            that stays within half the stride, and at least 3.
        norm_cfg: The norm. By default it is the decode head's batch norm, or else SyncBN.
        **options: Those of `mmtex.layers.DetailRefiner`.
    """

    def __init__(
        self,
        stride: int,
        factor: int | None = None,
        norm_cfg: dict[str, Any] | None = None,
        **options: Any,
    ) -> None:
        if factor is None:
            half = stride // 2
            factor = max(half if half % 2 else half - 1, 3)
        super().__init__(factor=factor, norm_layer=norm_layer(norm_cfg), **options)
