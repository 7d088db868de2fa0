"""CUB-200-2011 (Wah et al., 2011)."""

from pathlib import Path

from mmpretrain import datasets

from mmtex.datasets.labelled_images import LabelledImages, Listing


class CUB(LabelledImages):
    """The official split, as mmpretrain reads it."""

    SOURCE = "cub"

    def list_images(self) -> Listing:
        side = "train" if self.training else "test"
        upstream = datasets.CUB(str(self.root), side, lazy_init=True)
        samples = [
            (Path(*Path(sample["img_path"]).parts[-3:]).as_posix(), sample["gt_label"])
            for sample in upstream.load_data_list()
        ]
        return Listing(upstream.CLASSES, samples)
