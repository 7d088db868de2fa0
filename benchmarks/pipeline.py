"""The ADE20K training pipeline on one core, against mmseg's"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from mmengine.dataset import pseudo_collate
from torch.utils.data import DataLoader

from benchmarks.measuring import time_in_turns
from benchmarks.real_data import data_folder
from benchmarks.segmenters import stock
from benchmarks.tables import Ratio, Row
from mmtex.apis import load_config
from mmtex.config.datasets import build_dataset
from mmtex.config.loading import ConfigSource

IMAGES = 200
CPU = torch.device("cpu")


def loader(config: ConfigSource, root: Path, workers: int) -> DataLoader:
    cfg = load_config(config, data_root=root)
    # The validation images, since a sample of the data may have few others.
    cfg.train_dataloader.dataset.data_prefix = cfg.val_dataloader.dataset.data_prefix
    dataset = build_dataset(cfg, "train")
    order = [index % len(dataset) for index in range(IMAGES)]
    options: dict[str, Any] = {"num_workers": workers, "persistent_workers": workers > 0}
    return DataLoader(dataset, 4, sampler=order, collate_fn=pseudo_collate, **options)


def drain(batches: DataLoader) -> None:
    np.random.seed(0)
    for _ in batches:
        pass


def rows(device: torch.device) -> Iterator[Row]:
    root = data_folder("ADEChallengeData2016", "data/ade")
    if not root.is_dir():
        yield {"Not measured": f"ADE20K is not in {root}"}
        return
    threads = torch.get_num_threads()
    cv2.setNumThreads(0)  # As the configs set it.
    torch.set_num_threads(1)
    for workers, where in enumerate(("the training process", "one worker")):
        configs = "pspnet_r50_dsr_ade20k", stock("pspnet", CPU)
        works = [partial(drain, loader(config, root, workers)) for config in configs]
        ours, theirs = time_in_turns(works, CPU)
        yield {
            f"{IMAGES} images in": where,
            "mmtex": ours,
            "mmseg": theirs,
            "Images a second": f"{IMAGES / ours.median:.0f} / {IMAGES / theirs.median:.0f}",
            "Times faster": Ratio(theirs.median / ours.median, at_least=2),
        }
    torch.set_num_threads(threads)
