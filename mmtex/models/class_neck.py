"""CLASS for dense tasks. The paper only classifies: this is mmtex's extension."""

from collections.abc import Sequence
from typing import Any, ClassVar

from torch import Tensor, nn

from mmtex import layers
from mmtex.layers.levels import resized
from mmtex.models.inserted_neck import InsertedNeck
from mmtex.models.norms import norm_layer
from mmtex.ops.window_mean import window_mean


class CLASSNeck(InsertedNeck):
    """Add local histograms of the cross-layer dimension to one level. The identity when new::

        neck=dict(type="mmtex.CLASSNeck", in_channels=[256, 512, 1024, 2048])

    Args:
        in_channels: The widths of the backbone's last maps, all of which CLASS compares.
        level: Which of those maps gets the histograms.
        neighbourhood: The side of the square that each histogram covers, on the largest map.
        norm_cfg: The norm ahead of the histograms; SyncBN by default.
        init_cfg: As for any mmengine module.
        **options: Those of `mmtex.layers.CLASS`.
    """

    takes_all_widths: ClassVar = True

    def __init__(
        self,
        in_channels: Sequence[int],
        level: int = -1,
        neighbourhood: int = 7,
        norm_cfg: dict[str, Any] | None = None,
        init_cfg: dict[str, Any] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(init_cfg)
        self.layer = layers.CLASS(in_channels, norm_layer=norm_layer(norm_cfg), **options)
        if not -len(in_channels) <= level < len(in_channels):
            raise ValueError(f"CLASSNeck has level={level}, but {len(in_channels)} in_channels.")
        self.level = level % len(in_channels) - len(in_channels)  # Counted from the last map.
        self.neighbourhood = neighbourhood
        bins = self.layer.histogram.centres.numel()
        self.project = nn.Conv2d(bins, in_channels[level], 1, bias=False)
        nn.init.zeros_(self.project.weight)

    def init_weights(self) -> None:
        nn.init.zeros_(self.project.weight)  # A parent's initialiser may have filled it.
        super().init_weights()

    def forward(self, features: Sequence[Tensor]) -> tuple[Tensor, ...]:
        maps = list(features)
        refined = self.layer.refined(maps[-len(self.layer.in_channels) :])
        shares = self.layer.histogram.memberships(refined)
        local = window_mean(shares, self.neighbourhood)
        target = maps[self.level]
        maps[self.level] = target + self.project(resized(local, target.shape[2:]).to(target.dtype))
        return tuple(maps)
