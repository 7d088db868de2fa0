"""What all segmentation data sets share."""

from typing import Any

from mmseg.datasets import BaseSegDataset

from mmtex.datasets.io.legend import Legend, palette_legend
from mmtex.datasets.io.masks import Orientation, Palette
from mmtex.errors import UserError


class MaskedImages(BaseSegDataset):
    """mmseg's data set, which also tells `LoadAnnotations` how to read and check its masks.

    Args:
        mask_palette: Each class's colour in colour masks. Further colours mean "ignore".
        mask_orientation: For an image with an EXIF orientation whose mask fits it either way:
            ``upright`` if masks were drawn on images as viewers show them, ``stored`` if on their
            raw pixels.
        legend: What the masks' shades mean, in place of a palette. By default values are labels.
        **options: Those of mmseg's data sets. Pixels of the value ``ignore_index`` become 255.
    """

    def __init__(
        self,
        mask_palette: Palette | None = None,
        mask_orientation: Orientation | None = None,
        legend: Legend | None = None,
        **options: Any,
    ) -> None:
        if mask_orientation not in (None, "upright", "stored"):
            raise UserError(f"mask_orientation is 'upright' or 'stored', not {mask_orientation!r}.")
        self.mask_orientation = mask_orientation
        super().__init__(**options)
        if legend is None and mask_palette is not None:
            legend = palette_legend(mask_palette, len(self._metainfo["classes"]))
        self.legend = legend

    def get_data_info(self, idx: int) -> dict[str, Any]:
        return super().get_data_info(idx) | {
            "class_count": len(self._metainfo["classes"]),
            "mask_legend": self.legend,
            "ignored_value": self.ignore_index,
            "mask_orientation": self.mask_orientation,
        }
