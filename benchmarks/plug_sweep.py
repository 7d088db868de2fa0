"""Run `mmtex plug` on the first config of each family of mmseg and mmpretrain, and train a step.

    python -m benchmarks.plug_sweep [--refiner] [FAMILY ...]

It prints the table of docs/plug-sweep.md. Nothing is downloaded, so a model that cannot be built
without a download counts as not running here.
"""

import copy
import logging
import multiprocessing
import os
import resource
import socket
import sys
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import shorten
from typing import Any

import numpy as np
import torch
from mmengine.config import Config
from mmengine.dataset import Compose, default_collate, pseudo_collate
from mmengine.logging import MessageHub
from mmengine.model import revert_sync_batchnorm
from mmengine.optim import build_optim_wrapper
from mmengine.registry import MODELS, init_default_scope
from PIL import Image

from benchmarks.tables import Ratio, Row, print_table
from mmtex.apis import load_config, plug
from mmtex.checkpoints.matching import forget_pretrained
from mmtex.config.reader import shipped_folder
from mmtex.layers import DSR, DetailRefiner

MEMORY, CPU_SECONDS = 11 * 2**30, 300  # For each try.
SMALL = (128, 128)
REASONS = {
    "allocate memory": "over the memory limit",
    "install onedl-mmcv": "needs mmcv's compiled ops",
    "mmdet": "needs MMDetection",
    "multi-modal dependencies": "needs mmpretrain[multimodal]",
    "drops tokens": "pretraining drops tokens, so they form no map",
    "needs a download": "needs a download",
    "attribute 'default_scope'": "a backbone with nothing to train it",
    "distill": "mmpretrain cannot train it",
    "in_channels'": "needs MMDetection",
    "cannot be read as a config": "its config does not load",
    "inheritance chain": "its config does not load",
    "Are some masked out": "pretraining drops tokens, so they form no map",
    "needs a model.backbone": "a retriever, which has no `backbone`",
    "on an image alone": "its sparse backbone runs only with a mask",
    "works in another way": "its head has no single classifier",
    "needs mmseg's EncoderDecoder": "it is no EncoderDecoder",
    "To use VPD": "needs further packages",
}


def first_configs(packages: list[str]) -> Iterator[Path]:
    for package in packages:
        for family in sorted((shipped_folder(package) / "configs").glob("[!_]*")):
            yield from sorted(family.glob("[!_]*.py"))[:1]


def samples(cfg: Config) -> dict[str, Any]:
    """Two made-up images, through the config's own pipeline."""
    rng = np.random.default_rng(0)
    Image.fromarray(rng.integers(256, size=(512, 512, 3), dtype=np.uint8)).save("image.png")
    Image.fromarray(np.uint8(np.indices((512, 512)).sum(0) // 40 % 2)).save("mask.png")
    dataset = (cfg.get("train_dataloader") or cfg.test_dataloader).dataset
    pipeline = Compose(dataset.get("pipeline") or dataset.dataset.pipeline)
    item = {"img_path": "image.png", "seg_map_path": "mask.png", "seg_fields": [], "gt_label": 0}
    if not any("Load" in type(step).__name__ for step in pipeline.transforms):
        item["img"] = rng.integers(
            256, size=(28, 28) if "MNIST" in dataset.type else (32, 32, 3), dtype=np.uint8
        )
    item["reduce_zero_label"] = any(getattr(x, "reduce_zero_label", 0) for x in pipeline.transforms)
    collate = pseudo_collate if cfg.default_scope == "mmseg" else default_collate
    return collate([pipeline(copy.deepcopy(item) | {"sample_idx": n}) for n in range(2)])


def step(cfg: Config, small: bool) -> None:
    if small:
        cfg.model.data_preprocessor.size = SMALL
        for transform in cfg.train_dataloader.dataset.pipeline:
            transform.update({"crop_size": SMALL} if "crop_size" in transform else {})
    init_default_scope(cfg.default_scope)
    cfg.model.setdefault("data_preprocessor", cfg.get("data_preprocessor"))
    model = revert_sync_batchnorm(MODELS.build(cfg.model))
    forget_pretrained(model)
    model.init_weights()
    scales = [x.expand.norm.weight for x in model.modules() if isinstance(x, DSR)][:1]
    scales += [x.gate.key.weight for x in model.modules() if isinstance(x, DetailRefiner)]
    settings = cfg.get("optim_wrapper") or {"optimizer": {"type": "SGD", "lr": 0.01}}
    assert not any(x.any() for x in scales), "what was added is not the identity"
    settings = {k: v for k, v in settings.items() if k not in ("loss_scale", "dtype")}
    wrapper = build_optim_wrapper(
        model, settings | {"type": "OptimWrapper", "accumulative_counts": 1}
    )
    MessageHub.get_current_instance().update_info_dict({"iter": 0, "max_iters": 10})
    for _ in range(3):  # A head that starts at zero passes no gradient at first.
        assert model.train().train_step(samples(cfg), wrapper)["loss"].isfinite(), "the loss is NaN"
        if all(x.any() for x in scales):
            return
    raise AssertionError("what was added got no gradient")


def step_at_either_size(path: Path) -> None:
    cfg = load_config(path)
    if cfg.default_scope == "mmseg":
        with suppress(Exception):  # A small crop is quicker, but some models take only their own.
            return step(copy.deepcopy(cfg), small=True)
    return step(cfg, small=False)


def plugged(path: Path, refiner: bool) -> str:
    result = plug(path, "new.py", refiner=refiner)
    step_at_either_size(result.config)
    return f"{result.place}, {result.added_parameters / 1e6:.2f} M"


def reason(error: Exception) -> str:
    text = str(error) or repr(error)
    known = (words for sign, words in REASONS.items() if sign in text)
    return next(known, shorten(text, 130, placeholder=" ...").replace("|", "/"))


def attempt(work: Callable[[Path], Any], path: Path) -> tuple[bool, str]:
    """In a process of its own."""

    def offline(*_: Any, **__: Any) -> None:
        raise OSError("it needs a download")

    socket.getaddrinfo = socket.socket.connect = offline
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    logging.disable()
    warnings.simplefilter("ignore")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    torch.set_num_threads(1)
    torch.manual_seed(0)
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            return True, work(path)
        except Exception as error:
            return False, reason(error)


def isolated(work: Callable[[Path], Any], path: Path) -> tuple[bool, str]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        future = pool.submit(attempt, work, path)
        return (False, "over the time or memory limit") if future.exception() else future.result()


def row(path: Path, refiner: bool) -> Row:
    works, detail = isolated(partial(plugged, refiner=refiner), path)
    result = "yes" if works else "**no**"
    if not works and not (plain := isolated(step_at_either_size, path))[0]:
        result, detail = "does not run alone", plain[1]
    family = f"{path.parents[3].name} {path.parent.name}"
    return {"Family": family, "Trains": result, "Place and size, or reason": detail}


def rows(families: list[str], refiner: bool) -> Iterator[Row]:
    every = first_configs(["mmseg"] if refiner else ["mmseg", "mmpretrain"])
    paths = [path for path in every if not families or path.parent.name in families]
    results = []
    with ThreadPoolExecutor(2) as pool:
        for found in pool.map(partial(row, refiner=refiner), paths):
            results.append(found["Trains"])
            yield found
    runs = (passed := results.count("yes")) + results.count("**no**")
    yield {
        "Families": len(paths),
        "Run alone": runs,
        "And with it": passed,
        "Percent": Ratio(100 * passed / max(runs, 1), at_least=None if refiner else 90),
    }


if __name__ == "__main__":
    multiprocessing.set_forkserver_preload(["mmpretrain.models", "mmseg.models", "mmtex.apis.plug"])
    names = [word for word in sys.argv[1:] if word != "--refiner"]
    sys.exit(0 if print_table(rows(names, "--refiner" in sys.argv)) else 1)
