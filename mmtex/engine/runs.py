"""What training and testing share: the work folder and the runner."""

import os
from itertools import count
from pathlib import Path
from typing import Any

from mmengine import dist
from mmengine.config import Config
from mmengine.registry import RUNNERS

from mmtex.checkpoints.work_folder import latest_checkpoint
from mmtex.config.loading import config_name
from mmtex.datasets.wrappers import samples_of


def default_work_dir(cfg: Config, fresh: bool) -> Path:
    """``work_dirs/NAME``, then ``NAME-2`` and so on: the first unused, or the last with a run."""
    first = Path("work_dirs", config_name(cfg))
    folders = (first if number == 1 else Path(f"{first}-{number}") for number in count(1))
    last = first
    for folder in folders:
        if latest_checkpoint(folder) is None:
            break
        last = folder
    choice = [folder if fresh else last]
    dist.broadcast_object_list(choice)
    return choice[0]


def build_runner(cfg: Config) -> Any:
    """mmtex's runner, unless the config names another."""
    cfg.setdefault("runner_type", "mmtex.Runner")
    return RUNNERS.build(cfg)


def image_names(dataset: Any) -> list[str]:
    """Its files, named so that a moved copy has the same."""
    paths = [sample["img_path"] for sample in samples_of(dataset)]
    root = os.path.commonpath(paths)
    return [os.path.relpath(path, root) for path in paths]


def scores(metrics: dict[str, Any]) -> dict[str, float]:
    return {name: float(value) for name, value in metrics.items() if hasattr(value, "__float__")}
