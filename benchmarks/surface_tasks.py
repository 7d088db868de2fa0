"""Six segmentation tasks with few masks, cut from public sets of surfaces and from CamVid."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from benchmarks.real_data import data_folder
from mmtex.datasets import LoadAnnotations, LoadImageFromFile, SegmentationFolder
from mmtex.datasets.splits import MissingSubset

WORK = Path("work_dirs/surface_tasks")
TASKS = ("uhcs", "Super1_four", "Super1_one", "NEU_Seg", "magnetic_tile", "CamVid")
TILE_DEFECTS = ("MT_Blowhole", "MT_Break", "MT_Crack", "MT_Fray", "MT_Uneven")  # By folder.
MOST_TUNING_IMAGES = {"NEU_Seg": 80, "magnetic_tile": 60, "CamVid": 16}


class Pair(NamedTuple):
    image: np.ndarray
    mask: np.ndarray


def task_folder(task: str, tuning: bool = False) -> Path:
    """A folder with the task's ``train`` and ``test`` images, which is written on first use.

    With ``tuning``, its ``test`` holds spare images, and none of the task's own test images.
    """
    folder = (WORK / ("tuning" if tuning else "final") / task).absolute()
    if not (folder / "classes.txt").exists():
        stems = json.loads((data_folder("surfaces") / "few_masks.json").read_text())[task]
        classes, samples = _samples(task)
        if tuning:
            stems = _tuning_stems(task, stems, list(samples))
        for subset in ("train", "test"):
            for stem in stems[subset]:
                # NEU_Seg uses some stems for a test image and again for a training image.
                sample = samples[stem][0 if subset == "test" and not tuning else -1]
                write_pair(folder, subset, stem, _read(sample, classes))
        (folder / "classes.txt").write_text("\n".join(classes))
    return folder


def class_names(folder: Path) -> list[str]:
    return (folder / "classes.txt").read_text().splitlines()


def read_pairs(folder: Path, subset: str) -> Iterator[Pair]:
    for path in sorted((folder / "images" / subset).iterdir()):
        mask = folder / "masks" / subset / path.name
        yield Pair(np.array(Image.open(path)), np.array(Image.open(mask)))


def write_pair(folder: Path, subset: str, stem: str, pair: Pair) -> None:
    for kind, pixels in zip(("images", "masks"), pair, strict=True):
        (folder / kind / subset).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / kind / subset / f"{stem}.png", compress_level=1)


def _read(sample: dict, classes: Sequence[str]) -> Pair:
    sample = LoadAnnotations()(LoadImageFromFile()(sample))
    mask = sample["gt_seg_map"]
    if (folder := Path(sample["img_path"]).parts[-3]) in TILE_DEFECTS:
        mask = mask * classes.index(folder)
    return Pair(sample["img"][..., ::-1], mask)


def _samples(task: str) -> tuple[tuple[str, ...], dict[str, list[dict]]]:
    """The classes, and the images of each stem, with those of the test subset first."""
    root = data_folder("surfaces") / ("Super1" if task.startswith("Super1") else task)
    options = {"ignore_index": 11} if task == "CamVid" else {}
    samples = defaultdict(list)
    for subset in ("test", "val", "train"):
        try:
            dataset = SegmentationFolder(str(root), subset, **options)
        except MissingSubset:
            continue
        for sample in map(dataset.get_data_info, range(len(dataset))):
            samples[Path(sample["img_path"]).stem].append(sample)
    if task == "magnetic_tile":
        return ("sound", *TILE_DEFECTS), samples
    return dataset.metainfo["classes"][: options.get("ignore_index")], samples


def _tuning_stems(task: str, stems: dict[str, list[str]], every: list[str]) -> dict[str, list[str]]:
    train = stems["train"]
    if task == "uhcs":  # It has no spare images.
        return {"train": [stem for stem in train if stem not in train[::4]], "test": train[::4]}
    spare = stems.get("spare") or [stem for stem in every if stem not in train + stems["test"]]
    places = np.linspace(0, len(spare) - 1, MOST_TUNING_IMAGES.get(task, 6)).astype(int)
    return {"train": train, "test": [spare[place] for place in places]}
