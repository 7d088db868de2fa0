"""Checking a config's data."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mmtex.atomic import replacing
from mmtex.config.datasets import build_dataset
from mmtex.config.loading import ConfigSource, load_config
from mmtex.datasets.audit.check import DataReport
from mmtex.datasets.audit.preview import draw_examples
from mmtex.datasets.custom.left_out import LEAVE_OUT
from mmtex.datasets.io.text_files import read_lines
from mmtex.datasets.splits import MissingSubset
from mmtex.datasets.wrappers import samples_of
from mmtex.engine.data_check import check_data_of


def check_data(
    config: ConfigSource,
    *,
    data_root: str | Path | None = None,
    split: int | None = None,
    groups: str | None = None,
    work_dir: str | Path = "work_dirs/data_check",
    cfg_options: Mapping[str, Any] | None = None,
) -> DataReport:
    """Read every file of a config's data and report on it, as ``mmtex data check`` does.

    Args:
        config: A path, the name of a shipped config, or a `Config`.
        data_root: The data set's own folder.
        split: Which of its splits, from 1.
        groups: For your own folder, a regular expression that names the object in each image.
        work_dir: For a picture of a few images with their labels, and any list of copies.
        cfg_options: Edits to the config, as in `load_config`.
    """
    cfg = load_config(
        config, data_root=data_root, split=split, groups=groups, cfg_options=cfg_options
    )
    subsets, missing = {}, []
    for name in (name for name in ("train", "val", "test") if cfg.get(f"{name}_dataloader")):
        try:
            subsets[name] = build_dataset(cfg, name)
        except MissingSubset as error:
            missing.append(str(error))
    if {"val", "test"} <= subsets.keys() and _files(subsets["val"]) == _files(subsets["test"]):
        del subsets["test"]
    report = check_data_of(subsets, cfg)
    if "train" not in subsets:
        report.reading += missing[:1]
    if report.copies:
        root = subsets["train"].root
        listed = read_lines(root / LEAVE_OUT) if (root / LEAVE_OUT).exists() else []
        copies = {Path(path).relative_to(root).as_posix() for path in report.copies}
        text = "".join(f"{line}\n" for line in [*listed, *sorted(copies)])
        report.copies_file = Path(work_dir, f"copies_{_short_digest(text)}", LEAVE_OUT)
        with replacing(report.copies_file) as partial:
            partial.write_text(text, encoding="utf-8")
    if report.contents and report.classes and not report.faults:
        name, contents = next(iter(report.contents.items()))
        digest = _short_digest([report.classes, contents.digest])
        report.picture = Path(work_dir, f"data_{digest}.png")
        with replacing(report.picture) as partial:
            draw_examples(subsets[name], report, name).save(partial, "PNG")
    return report


def _short_digest(content: object) -> str:
    """A file that is named by its content replaces no other."""
    return hashlib.sha256(ascii(content).encode()).hexdigest()[:8]


def _files(dataset: Any) -> list[Any]:
    return [sample.get("img_path") for sample in samples_of(dataset)]
