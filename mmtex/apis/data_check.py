"""Checking a config's data."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mmtex.config.loading import ConfigSource, build_dataset, load_config
from mmtex.datasets.audit.check import DataReport, check_datasets


def check_data(
    config: ConfigSource,
    *,
    data_root: str | Path | None = None,
    split: int | None = None,
    cfg_options: Mapping[str, Any] | None = None,
) -> DataReport:
    """Read every file of a config's data and report on it, as ``mmtex data check`` does.

    Args:
        config: A path, the name of a shipped config, or a `Config`.
        data_root: The data set's own folder.
        split: Which of its splits, from 1.
        cfg_options: Edits to the config, as in `load_config`.
    """
    cfg = load_config(config, data_root=data_root, split=split, cfg_options=cfg_options)
    names = [name for name in ("train", "val", "test") if cfg.get(f"{name}_dataloader")]
    subsets = {name: build_dataset(cfg, name) for name in names}
    if {"val", "test"} <= subsets.keys() and _files(subsets["val"]) == _files(subsets["test"]):
        del subsets["test"]
    settings = cfg.get("data_check")
    return check_datasets(subsets, **(settings if isinstance(settings, Mapping) else {}))


def _files(dataset: Any) -> list[Any]:
    return [dataset.get_data_info(index).get("img_path") for index in range(len(dataset))]
