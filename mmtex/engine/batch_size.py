"""Choosing the batch of a config that leaves it open with ``batch_size=None``."""

import copy
from contextlib import suppress
from pathlib import Path

import torch
from mmengine import dist
from mmengine.config import Config
from mmengine.dataset import pseudo_collate
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import DATASETS, MODELS, DefaultScope
from torch import Tensor

from mmtex.checkpoints.checkpoint import Checkpoint, DamagedFile
from mmtex.checkpoints.classes import class_names
from mmtex.checkpoints.sources import locate
from mmtex.checkpoints.work_folder import latest_checkpoint
from mmtex.config.heads import fit_heads
from mmtex.engine.acceleration import accelerates
from mmtex.engine.distributed import run_device

SMALLEST = 4  # What mmseg's recipes put on each GPU.
# Beside what autograd keeps, a step holds gradients in flight, workspaces and fragments.
HEADROOM = 2


def choose_batch_size(cfg: Config) -> None:
    """Fill in this process's share of the recipe's batch, halved until it fits on the GPU.

    A CPU gets the smallest, and a resumed run the one that it had.
    """
    if cfg.train_dataloader.get("batch_size", 1) is not None:
        return
    processes, device = dist.get_world_size(), run_device(cfg)
    if total := _resumed_batch(cfg):
        cfg.train_dataloader.batch_size = max(total // processes, 1)
        return
    accumulated = cfg.optim_wrapper.get("accumulative_counts", 1)
    intended = (cfg.get("recipe") or {}).get("batch_size", 0)
    batch = max(intended // (processes * accumulated), SMALLEST)
    if batch > SMALLEST:
        room = _images_that_fit(cfg, device)
        while batch > max(room, SMALLEST):
            batch = max(batch // 2, SMALLEST)
    cfg.train_dataloader.batch_size = min(dist.all_gather_object(batch))


def free_memory(device: torch.device) -> int:
    return torch.cuda.mem_get_info(device)[0] if device.type == "cuda" else 0


def _resumed_batch(cfg: Config) -> int | None:
    named = cfg.get("resume_from")
    path = locate(named) if named else cfg.get("resume") and latest_checkpoint(Path(cfg.work_dir))
    with suppress(DamagedFile):  # The runner says so, and what to do.
        return Checkpoint.read(path).training_state.settings.get("images a step") if path else None
    return None


def _images_that_fit(cfg: Config, device: torch.device) -> int:
    """Measured on a copy of the model, from what a step on two real images keeps for backward."""
    if not (free := free_memory(device)):
        return 0
    with DefaultScope.overwrite_default_scope(cfg.get("default_scope")):
        dataset, description = (
            DATASETS.build(cfg.train_dataloader.dataset),
            copy.deepcopy(cfg.model),
        )
        fit_heads(description, class_names(dataset.metainfo))
        model = revert_sync_batchnorm(MODELS.build(description)).to(device).train()
        batch = model.data_preprocessor(pseudo_collate([dataset[0], dataset[0]]), True)
    kept = {}

    def note(tensor: Tensor) -> Tensor:
        kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor.detach()

    with (
        torch.autocast(device.type, torch.bfloat16, enabled=accelerates(cfg)),
        torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor),
    ):
        model(**batch, mode="loss")
    # The weights, their gradients, and up to two moments of the optimiser.
    fixed = 4 * sum(parameter.nbytes for parameter in model.parameters())
    return int((free - fixed) / (HEADROOM * sum(kept.values()) / 2))
