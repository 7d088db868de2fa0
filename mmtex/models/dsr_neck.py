"""DSR between a backbone and a head."""

from collections.abc import Sequence
from typing import Any

from mmengine.model import ModuleList
from torch import Tensor

from mmtex.models.dsr_plugin import DSR
from mmtex.models.inserted_neck import InsertedNeck


class DSRNeck(InsertedNeck):
    """Apply DSR to some levels of a feature tuple and pass on the rest. The identity when new::

        neck=dict(type="mmtex.DSRNeck", in_channels=2048)

    Args:
        in_channels: The width of the level, or one width for each level.
        levels: Which levels, as indices into the tuple. By default the last one, or as many of the
            last as there are widths.
        init_cfg: As for any mmengine module.
        **options: ``norm_cfg`` and those of `mmtex.layers.DSR`.
    """

    def __init__(
        self,
        in_channels: int | Sequence[int],
        levels: int | Sequence[int] | None = None,
        init_cfg: dict[str, Any] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(init_cfg)
        widths = [in_channels] if isinstance(in_channels, int) else list(in_channels)
        levels = range(-len(widths), 0) if levels is None else levels
        self.levels = [levels] if isinstance(levels, int) else list(levels)
        if isinstance(in_channels, int):
            widths *= len(self.levels)
        if len(widths) != len(self.levels):
            raise ValueError(f"DSRNeck got {len(widths)} in_channels for levels={self.levels}.")
        self.blocks = ModuleList(DSR(width, **options) for width in widths)

    def forward(self, features: Tensor | Sequence[Tensor]) -> Tensor | tuple[Tensor, ...]:
        if isinstance(features, Tensor):
            return self.forward([features])[0]
        maps = list(features)
        for level, block in zip(self.levels, self.blocks, strict=True):
            if not -len(maps) <= level < len(maps):
                raise ValueError(
                    f"DSRNeck has levels={self.levels}, but the backbone gives {len(maps)} maps. "
                    "Change levels, or the backbone's out_indices."
                )
            maps[level] = block(maps[level])
        return tuple(maps)
