"""Ground Terrain in Outdoor Scenes (Xue et al., 2017)."""

from mmtex.datasets.io.folders import image_files, subfolders
from mmtex.datasets.io.text_files import portable_path, read_lines
from mmtex.datasets.labelled_images import LabelledImages, Listing, labelled_by_folder
from mmtex.errors import UserError


class GTOS(LabelledImages):
    """The five official splits. They hold 39 classes, though the papers say 40."""

    SOURCE = "gtos"
    split_count = 5

    def list_images(self) -> Listing:
        lists = self.root / "labels"
        classes = [line.split()[-1] for line in read_lines(lists / "classInd.txt")]
        path = lists / f"{'train' if self.training else 'test'}{self.split}.txt"
        # A line such as "Painting/h_sample016_01 1" names a folder of views, in either letter case.
        names = [portable_path(line.split()[0]) for line in read_lines(path)]
        folders = {folder.name.lower(): folder for folder in subfolders(self.root / "color_imgs")}
        samples = []
        for name, label in labelled_by_folder(names, classes, lists):
            folder = folders.get(name.rpartition("/")[2].lower())
            if not (views := image_files(folder) if folder else []):
                raise UserError(
                    f"{path} lists {name}, but {self.root}/color_imgs has no such images."
                )
            samples += [(view.relative_to(self.root).as_posix(), label) for view in views]
        return Listing(classes, samples)
