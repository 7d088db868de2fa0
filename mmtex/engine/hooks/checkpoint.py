"""Saving checkpoints without ever being left with none. The format is in docs/checkpoints.md."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from mmengine import hooks
from mmengine.dist import is_main_process
from mmengine.runner import Runner

from mmtex.atomic import replacing
from mmtex.checkpoints.work_folder import TEMPLATES, numbered_checkpoints
from mmtex.errors import UserError


class CheckpointHook(hooks.CheckpointHook):
    """mmengine's hook, but it deletes a checkpoint only after writing the next.

    It keeps no paths in its state either, so a copied work folder never touches the original.

    Args:
        **options: Those of mmengine's hook, such as ``interval``, ``max_keep_ckpts`` and
            ``save_best``.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        if "://" in str(self.out_dir):
            raise UserError(f"out_dir={self.out_dir} must be a local or mounted folder.")
        self._configured_out_dir = self.out_dir

    def folder(self, runner: Runner) -> Path:
        work_dir = Path(runner.work_dir)
        elsewhere = self._configured_out_dir not in (None, runner.work_dir)
        return Path(self._configured_out_dir, work_dir.name) if elsewhere else work_dir

    @property
    def templates(self) -> tuple[str, ...]:
        return (self.filename_tmpl, *TEMPLATES)

    def before_train(self, runner: Runner) -> None:
        runner.message_hub.pop_info("keep_ckpt_ids")  # Upstream would prune by them.
        super().before_train(runner)
        self._forget_best_paths()

    def save_now(self, runner: Runner, steps: int) -> Path:
        """Save between two scheduled checkpoints, even in the middle of an epoch."""
        name = (TEMPLATES[0] if self.by_epoch else self.filename_tmpl).format(steps)
        return self._write(runner, name, {"epoch": runner.epoch, "iter": steps})

    def _save_checkpoint_with_step(self, runner: Runner, step: int, meta: dict[str, Any]) -> None:
        self._write(runner, self.filename_tmpl.format(step), meta)
        if self.max_keep_ckpts > 0 and is_main_process():
            saved = numbered_checkpoints(self.folder(runner), self.filename_tmpl)
            for path in saved[: -self.max_keep_ckpts]:
                path.unlink()

    def _save_best_checkpoint(self, runner: Runner, metrics: dict[str, Any]) -> None:
        super()._save_best_checkpoint(runner, metrics)
        self._forget_best_paths()
        if self.save_best and is_main_process():
            for metric in self.key_indicators:
                template = f"best_{metric}_{self.filename_tmpl}".replace("/", "_")
                for path in numbered_checkpoints(self.folder(runner), template)[:-1]:
                    path.unlink()

    def after_train(self, runner: Runner) -> None:
        if self.published_keys and self.save_best:  # Upstream publishes the paths that it recalls.
            for path in self.folder(runner).glob("best_*.pth"):
                self._publish_model(runner, str(path))
        super().after_train(runner)

    def _forget_best_paths(self) -> None:
        """Upstream deletes the file that it remembers before it writes a better one."""
        self.best_ckpt_path = None
        self.best_ckpt_path_dict = defaultdict[str, str | None](lambda: None)

    def _write(self, runner: Runner, name: str, meta: dict[str, Any]) -> Path:
        path = self.folder(runner) / name
        runner.save_checkpoint(
            str(path.parent),
            name,
            save_optimizer=self.save_optimizer,
            save_param_scheduler=self.save_param_scheduler and runner.param_schedulers is not None,
            meta=meta,
        )
        self.last_ckpt = str(path)
        if is_main_process():
            with replacing(path.with_name("last_checkpoint")) as pointer:
                pointer.write_text(name)
        return path
