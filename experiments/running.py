"""Running configs through `crossval`, one on each core."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import cv2
import torch
from mmengine.config import Config

from benchmarks.tables import Row
from mmtex.apis import crossval
from mmtex.apis.crossval import CrossValidation
from mmtex.cli.allocator import keep_freed_memory
from mmtex.config.datasets import set_in_datasets

WORK = Path("work_dirs/experiments")


def on_data(cfg: Config, **dataset: Any) -> Config:
    """Set these keys in every data set, and load images on the run's own core."""
    cfg.train_dataloader.num_workers = cfg.test_dataloader.num_workers = 0
    for key, value in dataset.items():
        set_in_datasets(cfg, key, value)
    return cfg


def compare(
    study: str,
    configs: Mapping[str, Config],
    seeds: Sequence[int] = (0,),
    splits: Sequence[int] | None = None,
    **options: Any,
) -> CrossValidation:
    """Finished runs are reused. Differences are from the first config."""
    named = [
        Config(cfg.to_dict(), cfg_text=" ", filename=f"{name}.py") for name, cfg in configs.items()
    ]
    run = partial(crossval, work_dir=WORK / study, **options)
    workers = 1 if torch.cuda.is_available() else os.cpu_count()
    with ProcessPoolExecutor(workers, get_context("spawn"), _use_one_core) as pool:
        # The baseline is the quickest, so it goes last.
        jobs = [
            pool.submit(run, cfg, splits=split, seeds=[seed])
            for split in ([[one] for one in splits] if splits else [None])
            for seed in seeds
            for cfg in reversed(named)
        ]
        for job in jobs:
            job.result()
    return run(*named, splits=splits, seeds=seeds)


def paired_rows(result: CrossValidation) -> Iterator[Row]:
    for name, table in result.scores.items():
        yield {
            "Model": name,
            "Runs": ", ".join(f"{score:.1f}" for row in table for score in row),
            "Mean and deviation": result.summaries[name],
            "Gain (95% interval)": result.differences.get(name, ""),
        }


def _use_one_core() -> None:
    torch.set_num_threads(1)
    keep_freed_memory()
    cv2.setNumThreads(1)
