"""The Flickr Material Database (Sharan, Rosenholtz and Adelson, 2014)."""

from typing import Any

from mmtex.datasets.labelled_images import LabelledImages, Listing, count_caveat, list_class_folders
from mmtex.datasets.splits import stratified_folds
from mmtex.errors import UserError


class FMD(LabelledImages):
    """It has no official splits, so these ten are seeded and stratified.

    Args:
        protocol: ``ten-fold`` tests on a tenth, as recent work does. ``halves`` draws a new half
            for each split, as older work does.
        seed: Draws the splits.
        **options: Those of `LabelledImages`.
    """

    SOURCE = "fmd"
    split_count = 10

    def __init__(self, protocol: str = "ten-fold", seed: int = 0, **options: Any) -> None:
        if protocol not in ("ten-fold", "halves"):
            raise UserError(f"FMD's protocol must be 'ten-fold' or 'halves', not {protocol!r}.")
        self.protocol, self.seed = protocol, seed
        super().__init__(**options)

    @property
    def benchmark(self) -> str:
        return f"{super().benchmark}, {self.protocol}, seed {self.seed}"

    def list_images(self) -> Listing:
        classes, samples, _ = list_class_folders(self.root, "image")
        if self.protocol == "ten-fold":
            folds, tested = stratified_folds(samples, 10, self.seed), self.split - 1
        else:
            folds, tested = stratified_folds(samples, 2, 10 * self.seed + self.split), 0
        chosen = [
            x for x, fold in zip(samples, folds, strict=True) if (fold != tested) == self.training
        ]
        return Listing(classes, chosen, count_caveat(len(samples), 1000))
