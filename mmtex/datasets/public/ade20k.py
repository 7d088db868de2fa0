"""ADE20K, as released for the scene parsing challenge (Zhou et al., 2017)."""

from typing import Any

from mmseg.datasets import ADE20KDataset

from mmtex.datasets.io.folders import is_clutter
from mmtex.datasets.masked_images import MaskedImages
from mmtex.datasets.public.sources import find_dataset


class ADE20K(MaskedImages, ADE20KDataset):
    """mmseg's reader, which also says where to get the data.

    Args:
        data_root: The folder that holds ``images/`` and ``annotations/``.
        **options: Those of `MaskedImages`.
    """

    SOURCE = benchmark = "ade20k"

    def __init__(self, data_root: str, **options: Any) -> None:
        options.setdefault("mask_orientation", "upright")  # As mmseg reads it.
        super().__init__(data_root=str(find_dataset(self.SOURCE, data_root)), **options)

    def load_data_list(self) -> list[dict[str, Any]]:
        samples = super().load_data_list()
        return [x for x in samples if not is_clutter(x["img_path"].rpartition("/")[2])]
