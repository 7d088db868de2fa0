"""CLASS as a whole classification head."""

from collections.abc import Sequence
from typing import Any, ClassVar

from mmpretrain.models.heads import LinearClsHead
from torch import Tensor

from mmtex.models.poolings import CLASSPooling


class CLASSHead(LinearClsHead):
    """`CLASSPooling`, then mmpretrain's linear classifier. The model needs no neck.

    Args:
        num_classes: How many classes there are.
        in_channels: The width of each of the backbone's maps.
        pooling: Options of `CLASSPooling`.
        **head_options: Those of any mmpretrain head, such as ``loss``.
    """

    takes_all_widths: ClassVar = True

    def __init__(
        self,
        num_classes: int,
        in_channels: Sequence[int],
        pooling: dict[str, Any] | None = None,
        **head_options: Any,
    ) -> None:
        pool = CLASSPooling(in_channels, **(pooling or {}))
        super().__init__(num_classes, pool.out_channels, **head_options)
        self.pooling = pool

    def pre_logits(self, feats: Sequence[Tensor]) -> Tensor:
        return self.pooling.pool(feats)
