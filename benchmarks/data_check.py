"""The data check at ADE20K's size, on copies of the images at hand"""

import json
import os
import shutil
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import torch
from PIL import Image

from benchmarks.real_data import data_folder
from benchmarks.tables import Ratio, Row
from mmtex.apis import check_data

COUNTS = {"training": 20210, "validation": 2000}


def rows(device: torch.device) -> Iterator[Row]:
    root = data_folder("ADEChallengeData2016", "data/ade")
    if not root.is_dir():
        yield {"Not measured": f"ADE20K is not in {root}"}
        return
    for label, config, write, again_at_most in (
        ("22,210 images and masks", "pspnet_r50_dsr_ade20k", write_ade20k, 10),
        ("20,000 images and a COCO file", "segmentation", write_coco, None),
    ):
        with TemporaryDirectory() as folder, patch.dict(os.environ, MMTEX_CACHE=folder):
            write(root, data := Path(folder, "data"))
            first, again = (seconds_to_check(config, data) for _ in range(2))
        cores = os.cpu_count() or 1
        yield {
            "Data": label,
            "Cores": cores,
            "First time, s": f"{first:.0f}",
            "Scaled to 8 cores, s": Ratio(again + (first - again) * cores / 8, at_most=60),
            "Next time, s": Ratio(again, at_most=again_at_most),
        }


def seconds_to_check(config: str, data: Path) -> float:
    start = time.perf_counter()
    check_data(config, data_root=data, work_dir=data.with_name("pictures"))
    return time.perf_counter() - start


def write_ade20k(source: Path, root: Path) -> None:
    stems = cycle(path.stem for path in sorted(source.glob("images/validation/*.jpg")))
    for subset, count in COUNTS.items():
        for number, stem in zip(range(count), stems, strict=False):
            for kind, suffix in (("images", "jpg"), ("annotations", "png")):
                copy = root / kind / subset / f"{number}.{suffix}"
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(source / kind / "validation" / f"{stem}.{suffix}", copy)


def write_coco(source: Path, root: Path) -> None:
    """Seven polygons of 24 points on each image, about as in COCO itself, and no held-out part."""
    (root / "images").mkdir(parents=True)
    paths = sorted(source.glob("images/validation/*.jpg"))
    sizes = [Image.open(path).size for path in paths]
    rng, images, shapes = np.random.default_rng(0), [], []
    for number, (path, size) in enumerate(islice(cycle(zip(paths, sizes, strict=True)), 20_000)):
        shutil.copy(path, root / "images" / f"{number}.jpg")
        images.append(
            {"id": number, "file_name": f"{number}.jpg", "width": size[0], "height": size[1]}
        )
        for category in rng.integers(80, size=7).tolist():
            polygon = (rng.random((24, 2)) * size).round(2).ravel().tolist()
            shapes.append({"image_id": number, "category_id": category, "segmentation": [polygon]})
    categories = [{"id": number, "name": f"class {number}"} for number in range(80)]
    content = {"images": images, "annotations": shapes, "categories": categories}
    (root / "coco.json").write_text(json.dumps(content))
