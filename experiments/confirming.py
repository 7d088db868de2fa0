"""The chosen classifiers on test images, with no further tuning."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from benchmarks.real_data import data_folder
from benchmarks.tables import Row
from experiments.classifiers import classifier
from experiments.fmd_folds import TEST_FOLDS
from experiments.running import compare, paired_rows, write_lists
from experiments.trials import CHOSEN
from mmtex.datasets.labelled_images import Sample, list_class_folders

EPOCHS = 5
KTH_SCALES = ((1, 2, 3), (4, 5, 6), (7, 8, 9))


def fmd() -> Iterator[Row]:
    """FMD's folds 1 to 5, each after training on the other nine"""
    return _confirm("fmd", {"data_root": str(data_folder("FMD"))}, splits=list(TEST_FOLDS))


def cub() -> Iterator[Row]:
    """The classes of CUB that are at hand, at 224 pixels, over three seeds"""
    dataset = {"type": "mmtex.CUB", "data_root": str(data_folder("CUB_200_2011"))}
    return _confirm("cub", dataset, seeds=(0, 1, 2))


def kth() -> Iterator[Row]:
    """KTH-TIPS, trained on three adjacent scales and tested on the other six"""
    root = data_folder("KTH_TIPS")
    samples = list_class_folders(root).samples
    lists = write_lists("kth", [split_by_scale(samples, scales) for scales in KTH_SCALES])
    return _confirm("kth", {"type": "mmtex.ImageList", "data_root": str(root), "lists": lists})


def split_by_scale(samples: Sequence[Sample], trained: Sequence[int]) -> dict[str, list[Sample]]:
    sides: dict[str, list[Sample]] = {"train": [], "test": []}
    for path, label in samples:
        (scale,) = re.findall(r"scale_(\d)", path)
        sides["train" if int(scale) in trained else "test"].append((path, label))
    return sides


def _confirm(study: str, dataset: dict[str, str], **options: Any) -> Iterator[Row]:
    configs = {name: classifier(recipe, **dataset) for name, recipe in CHOSEN.items()}
    return paired_rows(compare(study, configs, epochs=EPOCHS, **options))
