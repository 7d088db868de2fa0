"""ADE20K, as released for the scene parsing challenge (Zhou et al., 2017)."""

from typing import Any

from mmseg.datasets import ADE20KDataset

from mmtex.datasets.sources import find_dataset


class ADE20K(ADE20KDataset):
    """mmseg's reader, which also says where to get the data."""

    def __init__(self, data_root: str, **options: Any) -> None:
        super().__init__(data_root=str(find_dataset("ade20k", data_root)), **options)
