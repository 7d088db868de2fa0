"""Several backbones side by side."""

from collections.abc import Sequence
from typing import Any

from mmengine.model import BaseModule, ModuleList
from mmengine.registry import MODELS
from torch import Tensor

from mmtex.errors import UserError


class JoinedBackbones(BaseModule):
    """Gives the maps of each `TimmBackbone` in turn, from the same image.

    Args:
        backbones: Their configs. Their weights must expect the same normalisation.
    """

    def __init__(self, backbones: Sequence[dict[str, Any]]) -> None:
        super().__init__()
        self.backbones = ModuleList(MODELS.build(backbone) for backbone in backbones)
        first = self.backbones[0]
        self.mean, self.std, self.image_size = first.mean, first.std, first.image_size
        for other in self.backbones:
            if (other.mean, other.std) != (first.mean, first.std):
                raise UserError(
                    f"{first.name} and {other.name} were trained on differently normalised "
                    "images, so they cannot share one. Use one of them alone."
                )

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        return tuple(x for backbone in self.backbones for x in backbone(images))
