"""Changing the length of a run together with everything that is timed against it."""

from typing import Any

from mmengine.config import Config

_DURATIONS = ("T_max", "step_size", "total_steps")


def counts_epochs(cfg: Config) -> bool:
    return "max_epochs" in cfg.train_cfg


def run_length(cfg: Config) -> int:
    return cfg.train_cfg.max_epochs if counts_epochs(cfg) else cfg.train_cfg.max_iters


def schedulers(cfg: Config) -> list[dict[str, Any]]:
    listed = cfg.get("param_scheduler") or []
    return [listed] if isinstance(listed, dict) else list(listed)


def set_length(cfg: Config, length: int, by_epoch: bool, steps_an_epoch: int | None = None) -> None:
    """Stretch the schedulers, validation and checkpoints to a run of ``length`` steps or epochs.

    Args:
        cfg: Edited in place.
        length: The new length.
        by_epoch: Whether it counts epochs. A run in steps cannot become one in epochs.
        steps_an_epoch: Needed if the run counts epochs and one of its schedulers counts steps.
    """
    was_by_epoch, old_length = counts_epochs(cfg), run_length(cfg)
    factor = length / old_length

    kept = []
    for scheduler in schedulers(cfg):
        ratio, end = factor, length
        if was_by_epoch and not scheduler.get("by_epoch", True):
            if steps_an_epoch is None:
                raise ValueError("A scheduler counts steps, so steps_an_epoch is needed.")
            ratio = factor if by_epoch else factor / steps_an_epoch
            end = length * steps_an_epoch if by_epoch else length
        elif was_by_epoch and not by_epoch:
            scheduler["by_epoch"] = False
            scheduler.pop("convert_to_iter_based", None)
        if _stretch(scheduler, ratio, end):
            kept.append(scheduler)
    cfg.param_scheduler = kept or None

    loop = cfg.train_cfg
    loop.val_interval = _scaled(loop.get("val_interval", 1 if was_by_epoch else 1000), factor)
    if "val_begin" in loop:
        loop.val_begin = _scaled(loop.val_begin, factor)
    if loop.get("dynamic_intervals"):
        pairs = loop.dynamic_intervals
        loop.dynamic_intervals = [tuple(_scaled(n, factor) for n in pair) for pair in pairs]
    hooks = cfg.setdefault("default_hooks", {})
    checkpoint = hooks.setdefault("checkpoint", {"type": "CheckpointHook", "interval": 1})
    if checkpoint and checkpoint.get("interval", -1) > 0:
        checkpoint["interval"] = _scaled(checkpoint["interval"], factor)
    if not by_epoch:
        _space_out(cfg, length)

    if was_by_epoch and not by_epoch:
        for key in ("max_epochs", "by_epoch"):
            loop.pop(key, None)
        loop.type = "IterBasedTrainLoop"
        cfg.setdefault("log_processor", {})["by_epoch"] = False
        if hooks.get("logger"):
            hooks["logger"]["log_metric_by_epoch"] = False
        if checkpoint:
            checkpoint["by_epoch"] = False
    loop["max_epochs" if by_epoch else "max_iters"] = length


def _stretch(scheduler: dict[str, Any], ratio: float, run_end: int) -> bool:
    """Rescale one scheduler; return whether it still has room to act."""
    # These count epochs but act at every step, so they can begin and end between epochs.
    fractional = scheduler.get("convert_to_iter_based", False)
    for key in ("begin", "end"):
        if key in scheduler:
            scheduler[key] = scheduler[key] * ratio if fractional else round(scheduler[key] * ratio)
    for key in _DURATIONS:
        if scheduler.get(key):
            scheduler[key] = (
                scheduler[key] * ratio if fractional else _scaled(scheduler[key], ratio)
            )
    for key in ("milestones", "periods"):
        if key in scheduler:
            scheduler[key] = [_scaled(point, ratio) for point in scheduler[key]]
    # A warm-up of one step would lower the rate and never raise it again.
    return fractional or scheduler.get("end", run_end) - scheduler.get("begin", 0) > 1


def _space_out(cfg: Config, steps: int) -> None:
    """Keep a trial of a few steps from validating and saving after each, and let it log."""
    least = min(steps, 100)
    cfg.train_cfg.val_interval = max(cfg.train_cfg.val_interval, least)
    checkpoint, logger = cfg.default_hooks.get("checkpoint"), cfg.default_hooks.get("logger")
    if checkpoint and checkpoint.get("interval", -1) > 0:
        checkpoint["interval"] = max(checkpoint["interval"], least)
    if logger:
        logger["interval"] = min(logger.get("interval", 10), max(steps // 10, 1))


def _scaled(count: float, factor: float) -> int:
    return max(round(count * factor), 1)
