"""The runner that shipped configs name with ``runner_type = "mmtex.Runner"``."""

import copy
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from mmengine import dist
from mmengine import runner as upstream
from mmengine.config import Config
from mmengine.hooks import LoggerHook
from mmengine.model import (
    BaseTTAModel,
    MMDistributedDataParallel,
    is_model_wrapper,
    revert_sync_batchnorm,
)
from mmengine.registry import DATASETS
from torch import nn
from torch.utils.data import DataLoader

import mmtex.registry  # noqa: F401  (registers the sources of weights)
from mmtex.checkpoints import matching
from mmtex.checkpoints.checkpoint import FORMAT_VERSION, Checkpoint
from mmtex.checkpoints.classes import class_names, require_same_classes
from mmtex.checkpoints.provenance import Provenance, TrainingSet, UnreadSet
from mmtex.checkpoints.sources import read_source
from mmtex.config.datasets import inherit_data_settings
from mmtex.config.heads import fit_heads
from mmtex.config.mistakes import require_buildable_model, require_trainable
from mmtex.config.recipe import adapt_to_batch
from mmtex.datasets.audit.check import DataReport
from mmtex.datasets.specks import find_speck_limits
from mmtex.datasets.wrappers import split_number
from mmtex.engine import acceleration, banner, resuming, saving
from mmtex.engine.batch_size import choose_batch_size
from mmtex.engine.data_check import check_summary, require_sound_data, require_unseen_data
from mmtex.engine.distributed import join_process_group, run_device
from mmtex.engine.hooks.checkpoint import CheckpointHook
from mmtex.engine.hooks.cudnn_tuning import FixedSizeTuningHook
from mmtex.engine.hooks.finite_loss import FiniteLossHook
from mmtex.engine.hooks.share_buffers import ShareBuffersHook
from mmtex.engine.hooks.stop_signal import StopSignalHook
from mmtex.engine.loops import EpochLoop, IterLoop
from mmtex.errors import UserError
from mmtex.layers.sync_batch_norm import replace_sync_batch_norms

LOCK_PATIENCE = 8  # Seconds. The data workers of a killed run hold its lock for up to five more.
_RUN_NUMBERS = count()
_LOOPS = {"EpochBasedTrainLoop": EpochLoop, "IterBasedTrainLoop": IterLoop}


class Runner(upstream.Runner):
    """mmengine's runner, made safe to leave alone for days. docs/training.md lists how it differs.

    It reads more keys from a config: ``recipe`` (see `mmtex.config.recipe`), ``accelerate``,
    ``device``, ``data_check``, ``resume_from`` and ``may_start_afresh``.

    Args:
        model: A module, or its config.
        work_dir: For logs and checkpoints.
        **options: Those of mmengine's runner.

    Attributes:
        device: Where the model is.
        provenance: What its weights have been trained on so far.
    """

    _has_loaded: bool
    _resume: bool
    _load_from: str | Checkpoint | None
    _train_dataloader: Any
    _val_dataloader: Any
    _randomness_cfg: dict[str, Any]

    @classmethod
    def from_cfg(cls, cfg: Config | dict[str, Any]) -> "Runner":
        cfg = copy.deepcopy(cfg if isinstance(cfg, Config) else Config(cfg))
        vars(cfg)["_format_python_code"] = False  # yapf takes half a second, at every save too.
        require_buildable_model(cfg)
        join_process_group(cfg)
        if cfg.get("train_cfg") is None:
            return super().from_cfg(cfg)
        require_trainable(cfg)
        choose_batch_size(cfg)
        summary = adapt_to_batch(cfg, dist.get_world_size())
        runner = super().from_cfg(cfg)
        runner._batch_summary = summary
        return runner

    def __init__(self, model: Any, work_dir: str, **options: Any) -> None:
        self.provenance = Provenance()
        self._weights_summary, self._batch_summary = "random", "as given"
        self._resumed: Checkpoint | None = None
        self._loaded_classes: list[str] = []
        self._speck_limits: list[int] = []
        self._report: DataReport | None = None
        self._prepare_loop: Callable[[], None] | None = None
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
            acceleration.quicken_depthwise_gradients(module)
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
        with self._holding_work_dir(), self._closing_visualizer():
            self._find_resumed()
            self._report = require_sound_data(self._training_subsets(), self.cfg)
            if hasattr(dataset := self.train_dataloader.dataset, "classes_shown"):
                self._speck_limits = find_speck_limits(dataset)
            self._prepare_loop = self._start_training
            try:
                return super().train()
            finally:
                self._stop_signals.release()
                self._stop_workers()

    def val(self) -> dict[str, Any]:
        self._prepare_loop = lambda: self._start_scoring("Validating", self.val_dataloader)
        return super().val()

    def test(self) -> dict[str, Any]:
        self._prepare_loop = lambda: self._start_scoring("Testing", self.test_dataloader)
        with self._closing_visualizer():
            return super().test()

    def load_or_resume(self) -> None:
        """Upstream calls this once its hooks are ready, just before a loop runs."""
        if self._prepare_loop is not None:
            prepare, self._prepare_loop = self._prepare_loop, None
            prepare()
        else:
            self._load_for_scoring()

    def load_from_checkpoint(self, checkpoint: Checkpoint) -> None:
        """Have `val` or `test` score a checkpoint that has been read already."""
        self._load_from = checkpoint

    def load_checkpoint(self, filename: str | Checkpoint, *_: Any, **__: Any) -> dict[str, Any]:
        """Load weights that must match the model exactly, without running code from the file."""
        checkpoint = read_source(filename)
        self.call_hook("after_load_checkpoint", checkpoint=checkpoint.content)
        matching.load_exactly(self._bare_model(), checkpoint.weights, str(checkpoint.path))
        self.provenance, self._weights_summary = checkpoint.provenance, str(checkpoint.path)
        # Other libraries vary in how they spell the names of classes.
        self._loaded_classes = checkpoint.classes if checkpoint.format else []
        self._has_loaded = True
        return checkpoint.content

    def resume(self, filename: str, *_: Any, **__: Any) -> None:
        """Load this checkpoint's weights now, and have `train` continue from it."""
        self.load_checkpoint(checkpoint := read_source(filename))
        self.cfg.resume_from = str(checkpoint.path)
        self._follow_run(checkpoint)
        if self._train_loop is not None:
            self.train_loop._epoch, self.train_loop._iter = checkpoint.epoch, checkpoint.step

    @dist.master_only
    def save_checkpoint(
        self,
        out_dir: str,
        filename: str,
        file_client_args: None = None,
        save_optimizer: bool = True,
        save_param_scheduler: bool = True,
        meta: dict[str, Any] | None = None,
        by_epoch: bool = True,
        backend_args: None = None,
    ) -> None:
        """As mmengine's, but to a local folder only."""
        epoch, step = (self.epoch + 1, self.iter) if by_epoch else (self.epoch, self.iter + 1)
        meta, path = {"epoch": epoch, "iter": step, **(meta or {})}, Path(out_dir, filename)
        parts = save_optimizer, save_param_scheduler
        learnt = self._bare_model(), self.provenance, self._speck_limits
        saving.save_run(self, *learnt, path, meta, *parts)

    def _init_model_weights(self) -> None:
        if self._has_loaded:
            return
        model = self._bare_model()
        if self._resumed or self._load_from:
            matching.forget_pretrained(model)
        with banner.file_only(self.logger):
            summaries = matching.initialise(model, self._may_start_afresh())
        self._weights_summary = ", ".join(summaries) or "random"
        self.provenance = matching.pretrained_provenance(model)
        for tensor in model.state_dict().values():
            dist.broadcast(tensor)

    def _maybe_compile(self, target: str) -> None:
        if (options := self.cfg.get("compile")) not in (None, False):
            settings = {} if options is True else options
            acceleration.compile_for_training(self._bare_model(), **settings)

    def _find_resumed(self) -> None:
        saver = next((x for x in self.hooks if isinstance(x, CheckpointHook)), None)
        folder, templates = (saver.folder(self), saver.templates) if saver else (Path(), ())
        named = self.cfg.pop("resume_from", None)
        self._resumed = resuming.find_resumed(folder, templates, self._resume, named)
        if self._resumed is not None:
            self._follow_run(self._resumed)

    def _follow_run(self, checkpoint: Checkpoint) -> None:
        """Read and order the data as the checkpoint's run did."""
        self._resume = True
        loaders = {
            "train_dataloader": self._train_dataloader,
            "val_dataloader": self._val_dataloader,
        }
        for cfg in (self.cfg, {name: x for name, x in loaders.items() if isinstance(x, dict)}):
            inherit_data_settings(cfg, checkpoint)
        if (seed := checkpoint.training_state.seed) is not None:
            self._randomness_cfg = {**self._randomness_cfg, "seed": seed}
            self.set_randomness(**self._randomness_cfg)

    def _training_subsets(self) -> dict[str, Any]:
        subsets = {"train": self.train_dataloader.dataset}
        if self._val_loop is not None:
            train, val = (_classes(x) for x in (self.train_dataloader, self.val_dataloader))
            require_same_classes(train, val, "The training data", "the validation data")
            subsets["val"] = self.val_dataloader.dataset
        return subsets

    def _own_training_set(self) -> TrainingSet | UnreadSet:
        if self._report is not None and "train" in self._report.contents:
            return self._report.contents["train"].as_training_set()
        dataset = self.train_dataloader.dataset
        return UnreadSet(self.cfg.pretty_text, FORMAT_VERSION, len(dataset), split_number(dataset))

    def _start_training(self) -> None:
        facts = banner.training_summary(self, self._batch_summary)
        own, source = self._own_training_set(), self._weights_summary
        if resumed := self._resumed:
            source, self._resumed = str(resumed.path), None
            changed = resuming.restore_training_state(self, resumed)
            resuming.require_same_data(resumed, self.train_dataloader.dataset, own)
            self.load_checkpoint(resumed)
            require_same_classes(
                self._loaded_classes, _classes(self.train_dataloader), source, "the data"
            )
            self._weights_summary = f"resumed from {source}, after step {self.iter}"
            if changed:
                self._weights_summary += f"; following the edited {' and '.join(changed)}"
            *ancestors, recorded = self.provenance.sets or [own]
            self.provenance = Provenance(tuple(ancestors))
            own = own if isinstance(own, TrainingSet) else recorded
        elif self._load_from and not self._has_loaded:
            source = self._start_from(read_source(self._load_from))
        remark = ""
        if self._val_loop is not None:
            dataset = self.val_dataloader.dataset
            remark = require_unseen_data(dataset, self.provenance, source, self.cfg)
        self.provenance, self._has_loaded = self.provenance.then(own), True

        facts |= {**check_summary(self._report, remark), "weights": self._weights_summary}
        if self._resume and not self.iter:
            facts["resume"] = "the work folder holds no checkpoint, so this run starts afresh"
        if dist.is_main_process():
            saving.save_config(self)
        banner.announce(self, "Training", facts)

    def _start_from(self, checkpoint: Checkpoint) -> str:
        self.call_hook("after_load_checkpoint", checkpoint=checkpoint.content)
        source, self.provenance = str(self._load_from), checkpoint.provenance
        self._weights_summary = matching.load_for_fine_tuning(
            self._bare_model(), checkpoint.weights, source, self._may_start_afresh()
        )
        return source

    def _load_for_scoring(self) -> None:
        source = self._load_from
        if self._resume:
            source = self.cfg.get("resume_from") or source or self.work_dir
        if source and not self._has_loaded:
            self.load_checkpoint(source)

    def _start_scoring(self, title: str, loader: DataLoader) -> None:
        self._load_for_scoring()
        source = self._weights_summary
        require_same_classes(self._loaded_classes, _classes(loader), source, "the data")
        report = require_sound_data({"test": loader.dataset}, self.cfg)
        remark = require_unseen_data(loader.dataset, self.provenance, source, self.cfg)
        facts = {
            "device": banner.device_summary(self),
            "data": banner.data_summary(loader.dataset),
            "weights": source,
        }
        banner.announce(self, title, facts | check_summary(report, remark))

    @contextmanager
    def _closing_visualizer(self) -> Iterator[None]:
        """Exactly once, since MLflow starts a new run if it is closed again."""
        is_closed = False
        try:
            yield
            is_closed = any(isinstance(hook, LoggerHook) for hook in self.hooks)  # It does so.
        finally:
            if not is_closed:
                self.visualizer.close()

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


def _classes(loader: DataLoader) -> list[str]:
    return class_names(getattr(loader.dataset, "metainfo", None))
