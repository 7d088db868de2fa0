"""Stanford Cars (Krause et al., 2013)."""

from pathlib import Path
from typing import Any

from mmpretrain import datasets
from scipy.io import loadmat

from mmtex.datasets.labelled_images import LabelledImages, Listing, Sample
from mmtex.errors import UserError


class StanfordCars(LabelledImages):
    """The official split, from either packaging.

    The images decide which: a popular mirror ships a ``cars_annos.mat`` that names none of its own.
    """

    SOURCE = "cars"

    def list_images(self) -> Listing:
        together = (self.root / "car_ims").is_dir()
        samples = self._from_one_folder() if together else self._from_two_folders()
        return Listing(datasets.StanfordCars.METAINFO["classes"], samples)

    def _from_one_folder(self) -> list[Sample]:
        folder = self._innermost("car_ims")
        return [
            (f"{folder}/{Path(row['relative_im_path']).name}", int(row["class"]) - 1)
            for row in self._annotations("cars_annos.mat")
            if (row["test"] != 1) == self.training
        ]

    def _from_two_folders(self) -> list[Sample]:
        folder = self._innermost("cars_train" if self.training else "cars_test")
        name = "cars_train_annos.mat" if self.training else "cars_test_annos_withlabels.mat"
        return [
            (f"{folder}/{row['fname']}", int(row["class"]) - 1) for row in self._annotations(name)
        ]

    def _innermost(self, folder: str) -> str:
        return f"{folder}/{folder}" if (self.root / folder / folder).is_dir() else folder

    def _annotations(self, name: str) -> list[dict[str, Any]]:
        for path in (self.root / name, self.root / "devkit" / name):
            if path.is_file():
                return loadmat(path, simplify_cells=True)["annotations"]
        raise UserError(
            f"{name} holds the labels, and is neither in {self.root} nor in its devkit/."
        )
