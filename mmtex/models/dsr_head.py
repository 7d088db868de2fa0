"""DSR as a whole segmentation head."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from mmtex.models.dsr_plugin import DSR
from mmtex.models.fused_loss import FusedLossHead


class DSRHead(FusedLossHead):
    """The DSR block on one level, then mmseg's classifier convolution.

    Args:
        in_channels: The width of the level, or of each with ``input_transform="resize_concat"``.
        channels: The block's inner width. The classifier sees ``in_channels``.
        dsr: Further options of `mmtex.layers.DSR`.
        **head_options: Those of any mmseg decode head: ``num_classes``, ``in_index``, ``norm_cfg``.
    """

    def __init__(
        self,
        in_channels: int | Sequence[int],
        channels: int | None = None,
        dsr: dict[str, Any] | None = None,
        **head_options: Any,
    ) -> None:
        if head_options.get("input_transform") == "multiple_select":
            raise ValueError("DSRHead takes one map: use input_transform='resize_concat' or None.")
        width = in_channels if isinstance(in_channels, int) else sum(in_channels)
        super().__init__(in_channels, width, **head_options)
        self.dsr = DSR(width, self.norm_cfg, channels=channels, **(dsr or {}))

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        return self.cls_seg(self.dsr(self._transform_inputs(inputs)))
