"""Adapting a recipe to the batch that a run really has.

``batch_size`` is for each process, so a four-GPU recipe on one GPU sees a quarter of the images at
four times the intended rate for each. A config states what its recipe assumes::

    recipe = dict(batch_size=16, iters=160000)

A recipe for any data also says how many ``images`` its steps are for.
"""

from mmengine.config import Config

from mmtex.config.schedule import counts_epochs, run_length, schedulers, set_length
from mmtex.wording import counted


def adapt_to_data(cfg: Config, images: int) -> None:
    """Scale the steps with the square root of the number of images, unless someone chose them."""
    if run_length(cfg) == cfg.recipe.get("iters"):
        stretch = max(images / cfg.recipe.images, 0.25) ** 0.5
        set_length(cfg, steps := round(run_length(cfg) * stretch), by_epoch=False)
        cfg.recipe.iters = steps
    cfg.recipe.images = None  # The saved config is not adapted twice.


def adapt_to_batch(cfg: Config, processes: int) -> str:
    """Scale the learning rate and the number of steps in place, and say what was done.

    SGD's rate is scaled with the batch (Goyal et al., 2017) and an adaptive optimiser's with its
    square root (Malladi et al., 2022). The steps are scaled to see as many images, unless the
    length is no longer the recipe's: then someone chose it.
    """
    each = cfg.train_dataloader.get("batch_size", 1)
    accumulated = cfg.optim_wrapper.get("accumulative_counts", 1)
    total = each * processes * accumulated
    factors = [str(each), counted(processes, "process")]
    if accumulated > 1:
        factors.append(f"{accumulated} accumulated")
    stated = f"{total} in all ({' x '.join(factors)})"

    recipe = cfg.get("recipe") or {}
    intended = recipe.get("batch_size")
    if (cfg.get("auto_scale_lr") or {}).get("enable"):
        return f"{stated}; auto_scale_lr scales the learning rate"
    if intended is None:
        return f"{stated}; the config has no recipe.batch_size, so nothing is adapted"
    if total == intended and accumulated == 1:
        return f"{stated}, as in the recipe"

    optimizer = cfg.optim_wrapper.optimizer
    linear = optimizer.type in ("SGD", "LARS")
    factor = (total / intended) ** (1 if linear else 0.5)
    optimizer.lr *= factor
    for scheduler in schedulers(cfg):
        for key in ("eta_min", "eta_max"):
            if scheduler.get(key) and scheduler["type"].endswith("LR"):
                scheduler[key] *= factor
    rule = "with the batch" if linear else "with the batch's square root"
    changes = [f"learning rate x {factor:.3g}, {rule}"] if factor != 1 else []

    stretched = not counts_epochs(cfg) and run_length(cfg) == recipe.get("iters")
    if stretched:
        stretch = intended / (each * processes)
        set_length(cfg, max(round(run_length(cfg) * stretch), 1), by_epoch=False)
        changes.append(f"steps x {stretch:.3g}, to see as many images")
    # The saved config is then a recipe for this batch, and is not adapted twice.
    iters = run_length(cfg) if stretched and accumulated == 1 else None
    cfg.recipe = {"batch_size": total, "iters": iters}
    return f"{stated}, against the recipe's {intended}" + "".join(f"; {c}" for c in changes)
