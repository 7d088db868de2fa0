"""What all segmentation data sets share."""

from typing import Any

from mmseg.datasets import BaseSegDataset

from mmtex.datasets.io.masks import Orientation, Palette
from mmtex.errors import UserError


class MaskedImages(BaseSegDataset):
    """mmseg's data set, which also tells `LoadAnnotations` how to read and check its masks.

    Args:
        mask_palette: Each class's colour in colour masks. Further colours mean "ignore".
        mask_orientation: For an image with an EXIF orientation whose mask fits it either way:
            ``upright`` if masks were drawn on images as viewers show them, ``stored`` if on their
            raw pixels.
        **options: Those of mmseg's data sets.
    """

    def __init__(
        self,
        mask_palette: Palette | None = None,
        mask_orientation: Orientation | None = None,
        **options: Any,
    ) -> None:
        if mask_orientation not in (None, "upright", "stored"):
            raise UserError(f"mask_orientation is 'upright' or 'stored', not {mask_orientation!r}.")
        self.mask_palette, self.mask_orientation = mask_palette, mask_orientation
        super().__init__(**options)

    def get_data_info(self, idx: int) -> dict[str, Any]:
        return super().get_data_info(idx) | {
            "class_count": len(self._metainfo["classes"]),
            "mask_palette": self.mask_palette,
            "mask_orientation": self.mask_orientation,
        }
