"""Several processes on GPUs or on CPUs. mmengine supports the first only."""

import os
from collections.abc import Callable
from datetime import timedelta
from itertools import count
from typing import Any, TypeVar, cast

import torch
from mmengine import dist
from mmengine.config import Config
from mmengine.device import get_device

from mmtex.devices import choose_device
from mmtex.errors import UserError

Result = TypeVar("Result")
_ANNOUNCEMENTS = count()


def run_device(cfg: Config) -> torch.device:
    """The config's ``device``, or mmengine's choice. Ranks cannot share an Apple GPU."""
    if cfg.get("device"):
        return choose_device(cfg.device)
    if get_device() == "mps" and cfg.get("launcher", "none") != "none":
        return torch.device("cpu")
    if get_device() == "cuda":
        return torch.device("cuda", torch.cuda.current_device())
    return torch.device(get_device())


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
    if ":" in str(cfg.get("device")):
        raise UserError(f"Each rank takes its own GPU, so leave out --device {cfg.device}.")
    if run_device(cfg).type == "cpu" and cfg.launcher == "pytorch":
        timeout = timedelta(seconds=options.get("timeout", 1800))
        torch.distributed.init_process_group("gloo", timeout=timeout)
        return
    ranks, gpus = int(os.environ.get("LOCAL_WORLD_SIZE", 1)), torch.cuda.device_count()
    if get_device() == "cuda" and ranks > gpus:
        raise UserError(f"{ranks} processes were started on a machine with {gpus} visible GPUs.")
    dist.init_dist(cfg.launcher, **options)


def leave_process_group() -> None:
    """End a successful job. A rank that exits while Gloo's threads still hold tensors may abort."""
    if dist.is_distributed():
        dist.barrier()
        torch.distributed.destroy_process_group()


def on_first_rank(work: Callable[[], Result]) -> Result:
    """Give every rank the result of work that the first does alone, however long it takes.

    The others wait at the job's key-value store. In a collective, NCCL would abort them after ten
    minutes.
    """
    if not dist.is_distributed():
        return work()
    store: Any = torch.distributed.distributed_c10d._get_default_store()
    key = f"mmtex/{next(_ANNOUNCEMENTS)}"
    results: list[Result | UserError | None] = [None]
    if dist.is_main_process():
        try:
            results[0] = work()
        except UserError as error:  # Every rank stops with it.
            results[0] = error
        store.set(key, "done")
    store.wait([key], timedelta(days=1))
    dist.broadcast_object_list(results)
    if isinstance(results[0], UserError):
        raise results[0]
    return cast(Result, results[0])
