"""MINC-2500, from Materials in Context (Bell et al., 2015)."""

from mmtex.datasets.io.text_files import portable_path, read_lines
from mmtex.datasets.labelled_images import LabelledImages, Listing, labelled_by_folder


class MINC2500(LabelledImages):
    """The five official splits. Training takes train and validate."""

    SOURCE = "minc"
    split_count = 5

    def list_images(self) -> Listing:
        classes, lists = read_lines(self.root / "categories.txt"), self.root / "labels"
        paths = [
            portable_path(line)
            for part in (("train", "validate") if self.training else ("test",))
            for line in read_lines(lists / f"{part}{self.split}.txt")
        ]
        return Listing(classes, labelled_by_folder(paths, classes, lists))
