"""Checking a config's data."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mmtex.config.datasets import build_dataset
from mmtex.config.loading import ConfigSource, load_config
from mmtex.datasets.audit.check import DataReport, check_datasets
from mmtex.datasets.wrappers import samples_of
from mmtex.engine.data_check import check_options


def check_data(
    config: ConfigSource,
    *,
    data_root: str | Path | None = None,
    split: int | None = None,
    groups: str | None = None,
    cfg_options: Mapping[str, Any] | None = None,
) -> DataReport:
    """Read every file of a config's data and report on it, as ``mmtex data check`` does.

    Args:
        config: A path, the name of a shipped config, or a `Config`.
        data_root: The data set's own folder.
        split: Which of its splits, from 1.
        groups: For your own folder, a regular expression that names the object in each image.
        cfg_options: Edits to the config, as in `load_config`.
    """
    cfg = load_config(
        config, data_root=data_root, split=split, groups=groups, cfg_options=cfg_options
    )
    names = [name for name in ("train", "val", "test") if cfg.get(f"{name}_dataloader")]
    subsets = {name: build_dataset(cfg, name) for name in names}
    if {"val", "test"} <= subsets.keys() and _files(subsets["val"]) == _files(subsets["test"]):
        del subsets["test"]
    return check_datasets(subsets, **check_options(cfg))


def _files(dataset: Any) -> list[Any]:
    return [sample.get("img_path") for sample in samples_of(dataset)]
