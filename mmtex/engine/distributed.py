"""Several processes on GPUs or on CPUs. mmengine supports the first only."""

import os
from datetime import timedelta
from typing import Any

import torch
from mmengine import dist
from mmengine.config import Config
from mmengine.device import get_device
from mmengine.hooks import Hook

from mmtex.errors import UserError


def join_process_group(cfg: Config) -> None:
    """Join the other ranks, if there are any. Under torchrun no ``launcher`` need be named."""
    if cfg.get("launcher", "none") == "none":
        if int(os.environ.get("WORLD_SIZE", 1)) == 1 or "RANK" not in os.environ:
            return
        cfg.launcher = "pytorch"
    if dist.is_distributed():
        return
    if cfg.launcher == "pytorch" and "RANK" not in os.environ:
        raise UserError("--launcher pytorch needs torchrun: use tools/dist_train.sh CONFIG GPUS.")
    options = cfg.get("env_cfg", {}).get("dist_cfg", {})
    if get_device() == "cpu" and cfg.launcher == "pytorch":
        timeout = timedelta(seconds=options.get("timeout", 1800))
        torch.distributed.init_process_group("gloo", timeout=timeout)
        return
    ranks, gpus = int(os.environ.get("LOCAL_WORLD_SIZE", 1)), torch.cuda.device_count()
    if get_device() == "cuda" and ranks > gpus:
        raise UserError(f"{ranks} processes were started on a machine with {gpus} visible GPUs.")
    dist.init_dist(cfg.launcher, **options)


class ShareBuffersHook(Hook):
    """Gives every rank the first one's norm statistics before scoring.

    Plain batch norm keeps its own on each rank. The first rank's are the ones that are saved, so
    the score is then the checkpoint's.
    """

    priority = "HIGHEST"

    def before_val(self, runner: Any) -> None:
        for buffer in runner.model.buffers():
            dist.broadcast(buffer)

    def after_train(self, runner: Any) -> None:
        self.before_val(runner)
