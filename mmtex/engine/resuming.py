"""Restoring a run's progress, optimiser and schedule from a checkpoint."""

import warnings
from typing import Any

from mmengine.runner import EpochBasedTrainLoop

from mmtex.checkpoints.checkpoint import plain
from mmtex.errors import UserError

# What a step means depends on these, so they cannot change within a run.
_FIXED = ("images a step", "optimiser", "steps an epoch", "split", "training images", "file list")


def describe_plan(runner: Any) -> dict[str, Any]:
    """What a checkpoint records so that a resumed run can tell what has been edited since."""
    loader = runner.train_dataloader
    wrapper = runner.cfg.get("optim_wrapper", {})
    by_epoch = isinstance(runner.train_loop, EpochBasedTrainLoop)
    return {
        "images a step": getattr(loader.batch_sampler, "batch_size", 1) * runner.world_size,
        "optimiser": type(getattr(runner.optim_wrapper, "optimizer", None)).__name__,
        "steps an epoch": len(loader) if by_epoch else None,
        "split": _numbered_split(loader.dataset),
        "training images": len(loader.dataset),
        "file list": getattr(loader.dataset, "fingerprint", None),
        "steps": runner.max_iters,
        "optimiser settings": repr(plain([wrapper.get("optimizer"), wrapper.get("paramwise_cfg")])),
        "schedule": repr(plain(runner.cfg.get("param_scheduler"))),
    }


def _numbered_split(dataset: Any) -> int | None:
    split = getattr(dataset, "split", None)
    return split if isinstance(split, int) else None


def restore_training_state(runner: Any, checkpoint: dict[str, Any], source: str) -> list[str]:
    """Continue from a checkpoint, on today's schedule. Returns the parts of the plan that changed.

    mmengine restores the stored schedule over an edited one, and executes the stored config.
    """
    if "optimizer" not in checkpoint:
        raise UserError(
            f"{source} holds weights but no optimiser state, so it cannot be resumed. "
            "To start from its weights, use --load-from."
        )
    meta, plan = checkpoint["meta"], describe_plan(runner)
    stored = meta.get("plan", {})
    changed = [part for part in stored if stored[part] != plan.get(part)]
    for part in changed:
        if part in _FIXED:
            raise UserError(
                f"{source} was trained with {part} = {stored[part]}, and this run has "
                f"{plan[part]}. Resume with the earlier setting, or start a new run from its "
                "weights with --load-from and another --work-dir."
            )
    if meta["iter"] > runner.max_iters:
        raise UserError(
            f"{source} is at step {meta['iter']}, past the end of this run's {runner.max_iters}."
        )

    runner.train_loop._epoch, runner.train_loop._iter = meta["epoch"], meta["iter"]
    info = plain(checkpoint.get("message_hub", {}).get("runtime_info", {}))
    runner.message_hub.update_info_dict({k: v for k, v in info.items() if v is not None})

    settings = [dict(group) for group in runner.optim_wrapper.param_groups]
    runner.optim_wrapper.load_state_dict(checkpoint["optimizer"])
    schedulers = runner.param_schedulers or []
    if stored and not changed and "param_schedulers" in checkpoint:
        for scheduler, state in zip(schedulers, checkpoint["param_schedulers"], strict=True):
            scheduler.load_state_dict(state)
    else:
        for group, fresh in zip(runner.optim_wrapper.param_groups, settings, strict=True):
            group.update(fresh)
        _replay(schedulers, meta["iter"], meta["epoch"], len(runner.train_dataloader))
    return changed


def _replay(schedulers: list[Any], steps: int, epochs: int, steps_an_epoch: int) -> None:
    """Step the schedulers as an unbroken run would have: each builds on the last value."""
    timed = [item for item in schedulers if not getattr(item, "need_val_args", False)]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Detected call of `scheduler.step")
        for step in range(1, steps + 1):
            epoch_ends = step % steps_an_epoch == 0 and step // steps_an_epoch <= epochs
            for by_epoch in (False, True) if epoch_ends else (False,):
                for scheduler in timed:
                    if scheduler.by_epoch == by_epoch:
                        scheduler.step()
