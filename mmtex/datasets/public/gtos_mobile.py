"""GTOS-Mobile (Xue, Zhang and Dana, 2018)."""

from typing import Any

from mmtex.datasets.io.folders import subfolders
from mmtex.datasets.labelled_images import LabelledImages, Listing, count_caveat, list_class_folders


class GTOSMobile(LabelledImages):
    """The one official split.

    Args:
        train_size: Training images come in three sizes, which start their names. The authors use
            all; some later work keeps only 256.
        **options: Those of `LabelledImages`.
    """

    SOURCE = "gtos-mobile"

    def __init__(self, train_size: int | None = None, **options: Any) -> None:
        self.train_size = train_size
        super().__init__(**options)

    def list_images(self) -> Listing:
        classes = sorted(
            {x.name for side in ("train", "test") for x in subfolders(self.root / side)}
        )
        samples = list_class_folders(
            self.root, "train" if self.training else "test", classes
        ).samples
        caveat = count_caveat(len(samples), 93945 if self.training else 6066)
        start = str(self.train_size or "") if self.training else ""
        return Listing(
            classes, [x for x in samples if x[0].split("/")[-1].startswith(start)], caveat
        )
