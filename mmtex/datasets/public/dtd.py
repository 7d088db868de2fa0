"""The Describable Textures Dataset (Cimpoi et al., 2014)."""

from mmtex.datasets.io.text_files import portable_path, read_lines
from mmtex.datasets.labelled_images import LabelledImages, Listing, labelled_by_folder


class DTD(LabelledImages):
    """All ten official splits; mmpretrain's reader has one. Training takes train and val."""

    SOURCE = "dtd"
    split_count = 10

    def list_images(self) -> Listing:
        lists = self.root / "labels"
        paths = {
            part: [
                f"images/{portable_path(x)}" for x in read_lines(lists / f"{part}{self.split}.txt")
            ]
            for part in ("train", "val", "test")
        }
        classes = sorted({path.split("/")[1] for path in paths["train"]})
        chosen = paths["train"] + paths["val"] if self.training else paths["test"]
        return Listing(classes, labelled_by_folder(chosen, classes, lists))
