"""The data check at ADE20K's size, 22,210 images and masks, made of copies of those at hand"""

import os
import shutil
import time
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import torch

from benchmarks.real_data import data_folder
from benchmarks.tables import Ratio, Row
from mmtex.apis import check_data

COUNTS = {"training": 20210, "validation": 2000}


def rows(device: torch.device) -> Iterator[Row]:
    root = data_folder("ADEChallengeData2016", "data/ade")
    if not root.is_dir():
        yield {"Not measured": f"ADE20K is not in {root}"}
        return
    with TemporaryDirectory() as folder, patch.dict(os.environ, MMTEX_CACHE=folder):
        stems = cycle(path.stem for path in sorted(root.glob("images/validation/*.jpg")))
        for subset, count in COUNTS.items():
            for number, stem in zip(range(count), stems, strict=False):
                for kind, suffix in (("images", "jpg"), ("annotations", "png")):
                    copy = Path(folder, kind, subset, f"{number}.{suffix}")
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(root / kind / "validation" / f"{stem}.{suffix}", copy)
        seconds = []
        for _ in range(2):
            start = time.perf_counter()
            check_data("pspnet_r50_dsr_ade20k", data_root=folder)
            seconds.append(time.perf_counter() - start)
    cores = os.cpu_count() or 1
    yield {
        "Cores": cores,
        "First time, s": f"{seconds[0]:.0f}",
        "Scaled to 8 cores, s": Ratio(
            seconds[1] + (seconds[0] - seconds[1]) * cores / 8, at_most=60
        ),
        "Next time, s": Ratio(seconds[1], at_most=10),
    }
