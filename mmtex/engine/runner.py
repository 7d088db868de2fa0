"""The runner that shipped configs name with ``runner_type = "mmtex.Runner"``."""

import copy
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from mmengine import dist
from mmengine import runner as upstream
from mmengine.config import Config
from mmengine.model import (
    BaseTTAModel,
    MMDistributedDataParallel,
    is_model_wrapper,
    revert_sync_batchnorm,
)
from mmengine.registry import DATASETS
from torch import nn

import mmtex.registry  # noqa: F401  (registers the sources of weights)
from mmtex.atomic import replacing
from mmtex.checkpoints import matching
from mmtex.checkpoints.checkpoint import latest_checkpoint, read_checkpoint
from mmtex.checkpoints.classes import class_names, require_same_classes
from mmtex.checkpoints.sources import locate
from mmtex.config.heads import fit_heads
from mmtex.config.recipe import adapt_to_batch
from mmtex.engine import acceleration, banner
from mmtex.engine.allocator import keep_freed_memory
from mmtex.engine.batch_size import choose_batch_size
from mmtex.engine.data_check import require_sound_data, require_unseen
from mmtex.engine.distributed import join_process_group, run_device
from mmtex.engine.hooks.checkpoint import CheckpointHook
from mmtex.engine.hooks.cudnn_tuning import FixedSizeTuningHook
from mmtex.engine.hooks.finite_loss import FiniteLossHook
from mmtex.engine.hooks.share_buffers import ShareBuffersHook
from mmtex.engine.hooks.stop_signal import StopSignalHook
from mmtex.engine.loops import EpochLoop, IterLoop
from mmtex.engine.precision import divergence_advice
from mmtex.engine.resuming import restore_training_state
from mmtex.errors import UserError
from mmtex.layers.sync_batch_norm import replace_sync_batch_norms

LOCK_PATIENCE = 8  # Seconds. The data workers of a killed run hold its lock for up to five more.
_RUN_NUMBERS = count()
_LOOPS = {"EpochBasedTrainLoop": EpochLoop, "IterBasedTrainLoop": IterLoop}


class Runner(upstream.Runner):
    """mmengine's runner, made safe to leave alone for days. docs/training.md lists how it differs.

    It reads more keys from a config: ``recipe`` (see `mmtex.config.recipe`), ``accelerate``,
    ``data_check``, ``resume_from`` and ``may_start_afresh``.
    """

    _has_loaded: bool
    _resume: bool
    _val_dataloader: Any
    _randomness_cfg: dict[str, Any]
    _batch_account = "as given"
    _resumed: tuple[Path, dict[str, Any]] | None = None

    @classmethod
    def from_cfg(cls, cfg: Config | dict[str, Any]) -> "Runner":
        cfg = copy.deepcopy(cfg if isinstance(cfg, Config) else Config(cfg))
        vars(cfg)["_format_python_code"] = False  # yapf takes half a second, at every save too.
        join_process_group(cfg)
        if run_device(cfg).type == "cpu":
            keep_freed_memory()
        training = cfg.get("train_cfg") is not None
        if training:
            choose_batch_size(cfg)
        account = adapt_to_batch(cfg, dist.get_world_size()) if training else ""
        runner = super().from_cfg(cfg)
        runner._batch_account = account
        return runner

    def __init__(self, model: Any, work_dir: str, **options: Any) -> None:
        # mmengine shares loggers and visualizers by name, so runs in one process need their own.
        stem = Path(getattr(options.get("cfg"), "filename", None) or "run").stem
        number = next(_RUN_NUMBERS)
        name = options.get("experiment_name") or stem
        options["experiment_name"] = f"{name}_{number}" if number else name
        if isinstance(options.get("visualizer"), dict):
            options["visualizer"].pop("name", None)
        with ExitStack() as self._quiet_start:
            super().__init__(model, str(work_dir), **options)

    def build_logger(self, *args: Any, **options: Any) -> Any:
        logger = super().build_logger(*args, **options)
        logger.addFilter(banner.is_news)
        self._quiet_start.enter_context(banner.file_only(logger))  # Hundreds of lines of config.
        return logger

    def build_model(self, model: Any) -> nn.Module:
        loaders = (self._train_dataloader, self._val_dataloader, self._test_dataloader)
        loader = next((loader for loader in loaders if loader is not None), None)
        if isinstance(model, dict) and isinstance(loader, dict):
            dataset = loader["dataset"]
            dataset = DATASETS.build(dataset) if isinstance(dataset, dict) else dataset
            for description in (model, self.cfg.get("model", {})):
                fit_heads(description, class_names(getattr(dataset, "metainfo", None)))
        module = super().build_model(model)
        if acceleration.accelerates(self.cfg):
            acceleration.lay_channels_last(module)
        return module

    def wrap_model(self, model_wrapper_cfg: Any, model: nn.Module) -> nn.Module:
        self.device = run_device(self.cfg)
        if is_model_wrapper(model):
            return super().wrap_model(model_wrapper_cfg, model)
        if not self.distributed:
            return revert_sync_batchnorm(model.to(self.device))
        if self.device.type != "cpu":  # Upstream may convert the norms first, by `sync_bn`.
            return replace_sync_batch_norms(super().wrap_model(model_wrapper_cfg, model))
        return MMDistributedDataParallel(
            replace_sync_batch_norms(model),
            broadcast_buffers=False,
            find_unused_parameters=self.cfg.get("find_unused_parameters", False),
        )

    def register_hooks(self, default_hooks: Any = None, custom_hooks: Any = None) -> None:
        hooks = {"runtime_info": FiniteLossHook(), **(default_hooks or {})}
        saver = hooks.get("checkpoint", {"type": "CheckpointHook", "interval": 1})
        if isinstance(saver, dict) and saver["type"] == "CheckpointHook":
            hooks["checkpoint"] = {**saver, "type": CheckpointHook}
        self._stop_signals = StopSignalHook()
        own = [ShareBuffersHook(), FixedSizeTuningHook()]
        super().register_hooks(hooks, [*own, *(custom_hooks or []), self._stop_signals])

    def build_train_loop(self, loop: Any) -> Any:
        if isinstance(loop, dict):
            loop = dict(loop)
            if "type" not in loop:
                loop["type"] = EpochLoop if loop.pop("by_epoch") else IterLoop
            loop["type"] = _LOOPS.get(loop["type"], loop["type"])
        return super().build_train_loop(loop)

    def build_val_loop(self, loop: Any) -> Any:
        self._val_dataloader = acceleration.accelerated_loader(self._val_dataloader, self.cfg)
        return super().build_val_loop(loop)

    def build_optim_wrapper(self, optim_wrapper: Any) -> Any:
        if isinstance(optim_wrapper, dict):
            optim_wrapper = acceleration.accelerated_wrapper(optim_wrapper, self.cfg)
        return super().build_optim_wrapper(optim_wrapper)

    def dump_config(self) -> None:
        """Wait until `train` has the work folder: the config there may be another run's."""

    def train(self) -> nn.Module:
        with self._holding_work_dir():
            self._find_resumed()
            self._data_account = self._check_training_data()
            try:
                return super().train()
            finally:
                self._stop_signals.release()
                self._stop_workers()
                self.visualizer.close()

    def load_or_resume(self) -> None:
        if self._has_loaded:
            return
        if hasattr(self, "_pretrained_accounts"):
            self._start_training()
        elif self._load_from is not None:
            checkpoint = self.load_checkpoint(self._load_from)
            loader = self.test_dataloader if self._test_loop is not None else self.val_dataloader
            require_unseen(loader.dataset, checkpoint["meta"].get("plan", {}), str(self._load_from))
            facts = {
                "device": banner.describe_device(self),
                "data": banner.describe_data(loader.dataset),
                "weights": str(self._load_from),
            }
            facts |= require_sound_data({"test": loader.dataset}, self.cfg.get("data_check"))
            banner.announce(self, "Testing", facts)

    def load_checkpoint(self, filename: str, *_: Any, **__: Any) -> dict[str, Any]:
        """Load weights that must match the model exactly, without running code from the file."""
        checkpoint = read_checkpoint(locate(filename))
        self._load_exactly(checkpoint, str(filename))
        return checkpoint

    def resume(self, filename: str, *_: Any, **__: Any) -> None:
        """Have `train` continue from this checkpoint."""
        self.cfg.resume_from = str(filename)

    @dist.master_only
    def save_checkpoint(self, out_dir: str, filename: str, *args: Any, **options: Any) -> None:
        state = self._bare_model().state_dict()
        for key, tensor in state.items():
            # Some attention masks are infinite by design, but nothing is ever meant to be NaN.
            if torch.is_tensor(tensor) and tensor.isnan().any():
                raise UserError(
                    f"{key} is NaN after step {self.iter + 1}, so {filename} was not saved. "
                    f"Earlier checkpoints are intact. {divergence_advice(self.optim_wrapper)}"
                )
        with replacing(Path(out_dir, filename)) as partial:
            super().save_checkpoint(out_dir, partial.name, *args, **options)

    def _init_model_weights(self) -> None:
        model = self._bare_model()
        if self._resumed or self._load_from or self._has_loaded:
            matching.forget_pretrained(model)
        with banner.file_only(self.logger):
            self._pretrained_accounts = matching.initialise(model, self._may_start_afresh())
        for tensor in model.state_dict().values():
            dist.broadcast(tensor)

    def _maybe_compile(self, target: str) -> None:
        if (options := self.cfg.get("compile")) not in (None, False):
            settings = {} if options is True else options
            acceleration.compile_for_training(self._bare_model(), **settings)

    def _check_training_data(self) -> dict[str, str]:
        subsets = {"train": self.train_dataloader.dataset}
        if self._val_loop is not None:
            train, val = (self._classes(x) for x in (self.train_dataloader, self.val_dataloader))
            require_same_classes(train, val, "The training data", "the validation data")
            subsets["val"] = self.val_dataloader.dataset
        return require_sound_data(subsets, self.cfg.get("data_check"))

    def _start_training(self) -> None:
        facts = banner.describe_training(self, self._batch_account) | self._data_account
        if self._resumed:
            (path, checkpoint), self._resumed = self._resumed, None
            changed = restore_training_state(self, checkpoint, str(path))
            self._load_exactly(checkpoint, str(path))
            facts["weights"] = f"resumed from {path}, after step {self.iter}"
            if changed:
                facts["weights"] += f"; following the edited {' and '.join(changed)}"
        elif self._load_from:
            checkpoint = read_checkpoint(locate(self._load_from))
            self.call_hook("after_load_checkpoint", checkpoint=checkpoint)
            facts["weights"] = matching.load_for_fine_tuning(
                self._bare_model(),
                checkpoint["state_dict"],
                str(self._load_from),
                self._may_start_afresh(),
            )
        else:
            facts["weights"] = ", ".join(self._pretrained_accounts) or "random"
        if self._resume and not self.iter:
            facts["resume"] = "the work folder holds no checkpoint, so this run starts afresh"
        self._has_loaded = True
        super().dump_config()
        banner.announce(self, "Training", facts)

    def _load_exactly(self, checkpoint: dict[str, Any], source: str) -> None:
        if "mmtex_format" in checkpoint["meta"]:  # Others' class names vary in their spelling.
            loops = (self._train_loop, self._test_loop, self._val_loop)
            stored = class_names(checkpoint["meta"].get("dataset_meta"))
            for loader in (loop.dataloader for loop in loops if hasattr(loop, "dataloader")):
                require_same_classes(stored, self._classes(loader), source, "the data")
        self.call_hook("after_load_checkpoint", checkpoint=checkpoint)
        matching.load_exactly(self._bare_model(), checkpoint["state_dict"], source)
        self._has_loaded = True

    def _find_resumed(self) -> None:
        """Pick the checkpoint to continue, or make sure that there is none to overwrite."""
        savers = [hook for hook in self.hooks if isinstance(hook, CheckpointHook)]
        latest = latest_checkpoint(savers[0].folder(self), savers[0].templates) if savers else None
        named = self.cfg.pop("resume_from", None)
        path = locate(named) if named else latest if self._resume else None
        if latest and not (path and path.exists() and path.samefile(latest)):
            raise UserError(
                f"{latest.parent} holds a run that has reached {latest.name}. Continue it with "
                "--resume, or choose another --work-dir: mmtex does not overwrite checkpoints."
            )
        if len(set(dist.all_gather_object(path is None))) > 1:
            raise UserError(f"Only some ranks see a checkpoint: {self.work_dir} must be shared.")
        if path is not None:
            checkpoint = read_checkpoint(path)
            self._resume, self._resumed = True, (path, checkpoint)
            if (seed := checkpoint["meta"].get("seed")) is not None:  # It orders the data.
                self._randomness_cfg = {**self._randomness_cfg, "seed": seed}
                self.set_randomness(**self._randomness_cfg)

    @contextmanager
    def _holding_work_dir(self) -> Iterator[None]:
        lock = FileLock(Path(self.work_dir, ".lock"))
        try:
            if dist.is_main_process():
                lock.acquire(timeout=LOCK_PATIENCE)
        except Timeout:
            raise UserError(
                f"Another run is training in {self.work_dir}. Choose another --work-dir."
            ) from None
        try:
            yield
        finally:
            lock.release()

    def _stop_workers(self) -> None:
        """Persistent workers live as long as their loader's iterator."""
        loaders = [self.val_dataloader] if self._val_loop is not None else []
        if isinstance(self.train_loop, EpochLoop | IterLoop):
            loaders.append(self.train_loop.batches.loader)
        for loader in loaders:
            if loader is not None:
                loader._iterator = None

    def _bare_model(self) -> nn.Module:
        model = self.model
        while is_model_wrapper(model) or isinstance(model, BaseTTAModel):
            model = model.module
        return model

    def _may_start_afresh(self) -> list[str]:
        return self.cfg.get("may_start_afresh", [])

    @staticmethod
    def _classes(loader: Any) -> list[str]:
        return class_names(getattr(loader.dataset, "metainfo", None))
