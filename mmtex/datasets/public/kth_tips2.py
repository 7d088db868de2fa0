"""KTH-TIPS2-b (Caputo, Hayman and Mallikarjuna, 2005)."""

from typing import Any

from mmtex.datasets.labelled_images import LabelledImages, Listing, count_caveat, list_class_folders
from mmtex.errors import UserError


class KTHTIPS2b(LabelledImages):
    """Split by physical sample: images of one sample are near copies, so a split by image leaks.

    Args:
        train_samples: With 3, split K tests on the K-th sample of each class, as recent work does.
            With 1, it trains on that sample alone, as older work does.
        **options: Those of `LabelledImages`.
    """

    SOURCE = "kth"
    split_count = 4

    def __init__(self, train_samples: int = 3, **options: Any) -> None:
        if train_samples not in (1, 3):
            raise UserError(f"train_samples must be 1 or 3, not {train_samples!r}.")
        self.train_samples = train_samples
        super().__init__(**options)

    @property
    def benchmark(self) -> str:
        return f"{super().benchmark}, {self.train_samples} training samples"

    def list_images(self) -> Listing:
        classes, found, _ = list_class_folders(self.root)
        samples = [x for x in found if x[0].split("/")[1].startswith("sample_")]
        lone = f"sample_{'abcd'[self.split - 1]}"
        wants_lone = self.training == (self.train_samples == 1)
        chosen = [x for x in samples if (x[0].split("/")[1] == lone) == wants_lone]
        return Listing(classes, chosen, count_caveat(len(samples), 4752))
