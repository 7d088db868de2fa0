"""Finding the checkpoint that a run continues, and restoring its progress from it."""

import ast
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmengine import dist
from mmengine.runner import EpochBasedTrainLoop, Runner

from mmtex.checkpoints.checkpoint import Checkpoint, DamagedFile
from mmtex.checkpoints.provenance import TrainingSet, UnreadSet
from mmtex.checkpoints.sources import locate
from mmtex.checkpoints.unpickling import plain
from mmtex.checkpoints.work_folder import latest_checkpoint, latest_sound_checkpoint
from mmtex.datasets.audit.leaks import matches_record
from mmtex.datasets.wrappers import split_number
from mmtex.errors import UserError

# What a step means depends on these, so they cannot change within a run.
_FIXED = ("images a step", "optimiser", "steps an epoch", "split", "training images")
_START_ANEW = "start a new run from its weights with --load-from and another --work-dir"


def find_resumed(
    folder: Path, templates: Sequence[str], resume: bool, named: str | None
) -> Checkpoint | None:
    """The checkpoint to continue, if any. It makes sure that no sound one will be overwritten.

    Args:
        folder: Where the run saves.
        templates: How it names its checkpoints.
        resume: Whether to continue the folder's latest.
        named: A checkpoint to continue instead.
    """
    latest = latest_checkpoint(folder, templates)
    path = locate(named) if named else latest if resume else None
    if latest and not _continues_the_folder(path, latest, templates):
        raise UserError(
            f"{folder} holds a run that has reached {latest.name}. Continue it with --resume, or "
            "choose another --work-dir: mmtex does not overwrite checkpoints."
        )
    if len(set(dist.all_gather_object(path is None))) > 1:
        raise UserError(f"Only some ranks see a checkpoint: {folder} must be shared.")
    try:
        return Checkpoint.read(path) if path else None
    except DamagedFile as error:
        if path and (earlier := latest_sound_checkpoint(path.parent, templates)):
            advice = f"To continue from the one before, pass --resume {earlier}"
            raise DamagedFile(f"{error}\n{advice}") from error
        raise


def run_settings(runner: Runner) -> dict[str, Any]:
    """What a checkpoint records so that a resumed run can tell what has been edited since."""
    loader = runner.train_dataloader
    wrapper = runner.cfg.get("optim_wrapper", {})
    by_epoch = isinstance(runner.train_loop, EpochBasedTrainLoop)
    return {
        "images a step": getattr(loader.batch_sampler, "batch_size", 1) * runner.world_size,
        "optimiser": type(getattr(runner.optim_wrapper, "optimizer", None)).__name__,
        "steps an epoch": len(loader) if by_epoch else None,
        "split": split_number(loader.dataset) or 1,
        "training images": len(loader.dataset),
        "steps": runner.max_iters,
        "optimiser settings": _as_text([wrapper.get("optimizer"), wrapper.get("paramwise_cfg")]),
        "schedule": _as_text(runner.cfg.get("param_scheduler")),
    }


def require_same_data(checkpoint: Checkpoint, dataset: Any, now: TrainingSet | UnreadSet) -> None:
    """Refuse to continue a run on other images, labels or masks. Their folder may have moved."""
    for then in checkpoint.provenance.sets[-1:]:
        if isinstance(then, UnreadSet):
            is_same = matches_record(dataset, then)
        else:
            is_same = isinstance(now, UnreadSet) or now.digest == then.digest
        if not is_same:
            raise UserError(
                f"{checkpoint.path} was trained on other images, labels or masks than this run's. "
                f"Resume with the earlier data, or {_START_ANEW}."
            )


def restore_training_state(runner: Runner, checkpoint: Checkpoint) -> list[str]:
    """Continue from a checkpoint, on today's schedule. Returns the settings that have changed.

    mmengine restores the stored schedule over an edited one, and executes the stored config.
    """
    source, state, settings = checkpoint.path, checkpoint.training_state, run_settings(runner)
    if state.optimizer is None:
        raise UserError(
            f"{source} holds weights but no optimiser state, so it cannot be resumed. "
            "To start from its weights, use --load-from."
        )
    changed = [name for name, then in state.settings.items() if _differs(then, settings.get(name))]
    for name in changed:
        if name in _FIXED:
            raise UserError(
                f"{source} was trained with {name} = {state.settings[name]}, and this run has "
                f"{settings[name]}. Resume with the earlier setting, or {_START_ANEW}."
            )
    if state.step > runner.max_iters:
        raise UserError(
            f"{source} is at step {state.step}, past the end of this run's {runner.max_iters}."
        )

    runner.train_loop._epoch, runner.train_loop._iter = state.epoch, state.step
    info = {name: value for name, value in state.runtime_info.items() if value is not None}
    runner.message_hub.update_info_dict(info)

    fresh_groups = [dict(group) for group in runner.optim_wrapper.param_groups]
    runner.optim_wrapper.load_state_dict(state.optimizer)
    schedulers = runner.param_schedulers or []
    if state.settings and not changed and state.schedulers is not None:
        for scheduler, stored in zip(schedulers, state.schedulers, strict=True):
            scheduler.load_state_dict(stored)
    else:
        for group, fresh in zip(runner.optim_wrapper.param_groups, fresh_groups, strict=True):
            group.update(fresh)
        _replay(schedulers, state.step, state.epoch, len(runner.train_dataloader))
    return changed


def _continues_the_folder(path: Path | None, latest: Path, templates: Sequence[str]) -> bool:
    """Whether it is the folder's latest checkpoint, or the latest that is not damaged."""
    if path is None or not path.exists():
        return False
    return path.samefile(latest) or path.samefile(
        latest_sound_checkpoint(latest.parent, templates) or latest
    )


def _as_text(value: Any) -> str:
    return repr(plain(value))


def _differs(then: Any, now: Any) -> bool:
    """Settings that are stored as text are compared as values: a saved config sorts its keys."""
    try:
        return ast.literal_eval(then) != ast.literal_eval(now)
    except (ValueError, SyntaxError):
        return then != now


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
