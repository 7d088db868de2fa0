"""What fitting a classifier and a segmenter share: checked data, and a model to start from."""

import os
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import torch
from mmengine.config import Config
from mmengine.logging import MMLogger
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import MODELS, DefaultScope

from mmtex.atomic import replacing
from mmtex.checkpoints import matching
from mmtex.checkpoints.provenance import TrainingSet
from mmtex.config.datasets import build_dataset
from mmtex.config.heads import fit_heads
from mmtex.config.model_edits import set_backbone_weights
from mmtex.datasets.custom.class_layouts import BY_FOLDERS
from mmtex.datasets.wrappers import samples_of
from mmtex.devices import choose_device, has_bfloat16
from mmtex.engine.acceleration import lay_channels_last
from mmtex.engine.data_check import require_sound_data
from mmtex.inference.stored_model import StoredModel
from mmtex.outputs import require_writable
from mmtex.progress import quiet_loggers

_HEADER = (
    b"# The config of a fitted model, for OpenMMLab's own functions. mmtex does not need it.\n"
)


class CheckedData(NamedTuple):
    """
    Attributes:
        train: The data set of all images to fit on.
        test: That of the folder's own held-out images, if it has any.
        training_set: The record of the first, for the model's provenance.
        digests: Of the content of each.
        caveat: How the folder was read, if not in the plainest way, and what was left out.
    """

    train: Any
    test: Any
    training_set: TrainingSet
    digests: dict[str, str]
    caveat: str


def checked_data(
    cfg: Config, out: Path, overwrite: bool, backbone_weights: str | Path | None
) -> CheckedData:
    subsets = {"train": (train := build_dataset(cfg, "train"))}
    if train.has_own_test:
        subsets["test"] = build_dataset(cfg, "test")
    else:  # Every image is used, so further training has none to validate on.
        cfg.val_cfg = cfg.val_dataloader = cfg.val_evaluator = None
    samples = (sample for subset in subsets.values() for sample in samples_of(subset))
    files = (sample.get(key) for sample in samples for key in ("img_path", "seg_map_path"))
    require_writable(out, overwrite, chain([backbone_weights], files))
    report = require_sound_data(subsets, cfg)
    assert report is not None
    return CheckedData(
        train,
        subsets.get("test"),
        report.contents["train"].as_training_set(),
        {name: contents.ordered_digest for name, contents in report.contents.items()},
        "; ".join(note for note in report.reading if "<class>" not in note and note != BY_FOLDERS),
    )


def save_fitted(model: StoredModel) -> None:
    """Write the model, and beside it the config that OpenMMLab's own functions ask for."""
    model.save()
    path = model.checkpoint.with_name(f"{model.checkpoint.stem}_config.py")
    if not os.path.lexists(path) or (path.is_file() and path.read_bytes().startswith(_HEADER)):
        with replacing(path) as partial:
            partial.write_bytes(_HEADER + model.config.pretty_text.encode(errors="surrogateescape"))


def frozen_model(
    cfg: Config,
    classes: list[str],
    path: Path,
    backbone_weights: str | Path | None = None,
    device: torch.device | None = None,
) -> StoredModel:
    fit_heads(cfg.model, classes)
    if backbone_weights is not None:
        set_backbone_weights(cfg, str(backbone_weights))
    with DefaultScope.overwrite_default_scope(cfg.default_scope), torch.random.fork_rng([]):
        torch.default_generator.manual_seed(cfg.randomness.seed)
        module = revert_sync_batchnorm(MODELS.build(cfg.model))
        with quiet_loggers(MMLogger.get_current_instance()):
            matching.initialise(module)
    if has_bfloat16(choose_device(device)):
        lay_channels_last(module)
    return StoredModel(module.to(choose_device(device)).eval(), cfg, classes, None, path)
