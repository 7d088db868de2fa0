"""What a run says on the console when it starts."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from mmengine.runner import EpochBasedTrainLoop
from torch import nn

from mmtex.engine.precision import training_dtype
from mmtex.layers.sync_batch_norm import SyncBatchNorm

_CHATTER = ('"FileClient" will be', '"HardDiskBackend" is', "The prefix is not set", "Exp name:")


def is_news(record: logging.LogRecord) -> bool:
    """A logging filter against upstream's remarks that no user can act on."""
    return not str(record.msg).startswith(_CHATTER)


@contextmanager
def file_only(logger: logging.Logger) -> Iterator[None]:
    """Send all but errors to the log file alone."""
    levels = {h: h.level for h in logger.handlers if not isinstance(h, logging.FileHandler)}
    for handler in levels:
        handler.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for handler, level in levels.items():
            handler.setLevel(level)


def describe_device(runner: Any) -> str:
    device = runner.device.type
    if device == "cuda":
        device = torch.cuda.get_device_name(runner.device)
    elif device == "cpu":
        device = f"CPU with {torch.get_num_threads()} threads"
    return f"{device}, {runner.world_size} process{'es' * (runner.world_size > 1)}"


def describe_training(runner: Any, batch: str) -> dict[str, str]:
    wrapper, loader = runner.optim_wrapper, runner.train_dataloader
    precision = str(training_dtype(wrapper)).removeprefix("torch.")
    rates = sorted({group.get("initial_lr", group["lr"]) for group in wrapper.param_groups})
    by_epoch = isinstance(runner.train_loop, EpochBasedTrainLoop)
    norms = {type(module) for module in runner.model.modules()}
    sharing = runner.world_size if SyncBatchNorm in norms else 1
    if any(issubclass(norm, nn.modules.batchnorm._BatchNorm) for norm in norms):
        batch += f"; batch norm sees {(loader.batch_size or 1) * sharing}"
    return {
        "device": f"{describe_device(runner)}, {precision}",
        "data": describe_data(loader.dataset),
        "batch": batch,
        "learning rate": " to ".join(f"{rate:.3g}" for rate in sorted({rates[0], rates[-1]})),
        "length": f"{runner.max_iters} steps" + f" in {runner.max_epochs} epochs" * by_epoch,
    }


def describe_data(dataset: Any) -> str:
    metainfo = getattr(dataset, "metainfo", {})
    classes = f" of {len(metainfo['classes'])} classes" if metainfo.get("classes") else ""
    root = f" in {dataset.data_root}" if getattr(dataset, "data_root", None) else ""
    caveat = f"; {metainfo['caveat']}" if metainfo.get("caveat") else ""
    splits = getattr(dataset, "split_count", 1)
    split = f", split {dataset.split} of {splits}" if splits > 1 else ""
    return f"{len(dataset)} images{classes}{root}{split}{caveat}"


def announce(runner: Any, title: str, facts: dict[str, str]) -> None:
    lines = [f"  {name:<14} {fact}" for name, fact in {**facts, "logs": runner.log_dir}.items()]
    runner.logger.info("\n".join([title, *lines]))
