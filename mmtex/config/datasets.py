"""Reading and editing the data sets of a config's loaders."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from mmengine.config import Config
from mmengine.registry import DATASETS, DefaultScope

from mmtex.checkpoints.checkpoint import Checkpoint
from mmtex.datasets.wrappers import leaf_datasets, split_count
from mmtex.errors import UserError

LOADERS = ("train_dataloader", "val_dataloader", "test_dataloader")
# The data sets that find their own classes and deal their own folds.
OWN_FOLDERS = ("mmtex.ImageFolder", "mmtex.SegmentationFolder")


def dataset_configs(cfg: Config, *loaders: str) -> Iterator[dict[str, Any]]:
    """The data sets that read files, in the named loaders or in all."""
    for name in loaders or LOADERS:
        yield from leaf_datasets((cfg.get(name) or {}).get("dataset"))


def build_dataset(cfg: Config, subset: str) -> Any:
    """The data set of the ``train``, ``val`` or ``test`` loader."""
    if (loader := cfg.get(f"{subset}_dataloader")) is None:
        raise UserError(f"{cfg.filename} has no {subset}_dataloader.")
    with DefaultScope.overwrite_default_scope(cfg.get("default_scope")):
        return DATASETS.build(loader["dataset"])


def set_in_datasets(cfg: Config, key: str, value: Any) -> None:
    for dataset in dataset_configs(cfg):
        dataset[key] = value
    if key in cfg:
        cfg[key] = value


def has_splits(cfg: Config) -> bool:
    return all(isinstance(dataset.get("split"), int) for dataset in dataset_configs(cfg))


def set_split(cfg: Config, split: int) -> None:
    if has_splits(cfg):
        set_in_datasets(cfg, "split", split)
    elif split != 1:
        raise UserError(f"There is no split {split}: the data of {cfg.filename} has only one.")


def set_groups(cfg: Config, groups: str) -> None:
    if not all(dataset.get("type") in OWN_FOLDERS for dataset in dataset_configs(cfg)):
        raise UserError(f"--groups is for your own folders. {cfg.filename} has splits of its own.")
    set_in_datasets(cfg, "groups", groups)


def inherit_data_settings(cfg: Config, checkpoint: Checkpoint) -> None:
    """Read a user's folder as the checkpoint's run did, where the config does not say otherwise."""
    for dataset in dataset_configs(cfg):
        if dataset.get("type") in OWN_FOLDERS and checkpoint.format:
            dataset.setdefault("image_scaling", checkpoint.image_scaling)
    with suppress(UserError):  # It has no config, or one that names code of the user's own.
        for stored in dataset_configs(checkpoint.config(), "train_dataloader"):
            for dataset in dataset_configs(cfg):
                if dataset.get("type") == stored.get("type") and "groups" in stored:
                    dataset.setdefault("groups", stored["groups"])


def follow_checkpoint(cfg: Config, checkpoint: Checkpoint, asked_split: int | None) -> None:
    """Test on the split and the classes that the checkpoint was trained with."""
    inherit_data_settings(cfg, checkpoint)
    tested = list(dataset_configs(cfg, "test_dataloader"))
    for dataset in tested:
        if dataset.get("type") in OWN_FOLDERS:
            dataset.setdefault("classes", checkpoint.classes or None)
    split = checkpoint.training_state.settings.get("split") or 1
    if split != 1 and asked_split is None and has_splits(cfg):
        for dataset in tested:
            dataset["split"] = 1
        if split_count(build_dataset(cfg, "test")) > 1:
            for dataset in tested:
                dataset["split"] = split
