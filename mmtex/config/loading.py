"""Finding and reading configs."""

import copy
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeAlias

from mmengine.config import Config

from mmtex import stack
from mmtex.checkpoints.checkpoint import Checkpoint
from mmtex.checkpoints.sources import locate, read_source
from mmtex.checkpoints.work_folder import latest_checkpoint
from mmtex.config.datasets import inherit_data_settings, set_groups, set_in_datasets, set_split
from mmtex.config.overrides import apply_overrides
from mmtex.config.reader import find_base, read_config_file, shipped_folder
from mmtex.errors import UserError

ConfigSource: TypeAlias = str | Path | Config
CONFIG_SUFFIXES = (".py", ".json", ".yaml", ".yml")


def shipped_configs() -> dict[str, Path]:
    """The path of each config that ships with mmtex, by name."""
    folder = shipped_folder() / "configs"
    paths = sorted(folder.rglob("*.py"))
    return {path.stem: path for path in paths if "_base_" not in path.relative_to(folder).parts}


def load_config(
    config: ConfigSource,
    *,
    data_root: str | Path | None = None,
    split: int | None = None,
    groups: str | None = None,
    cfg_options: Mapping[str, Any] | None = None,
) -> Config:
    """Read a config, given as a path or the name of a shipped one.

    Args:
        config: A `Config` is copied. A checkpoint or a work folder gives the config that it holds,
            set to start from its weights.
        data_root: The folder of every data set in the config.
        split: Which of their splits, from 1.
        groups: For your own folder, a regular expression that names the object in each image.
        cfg_options: Dotted keys and their new values. A key that nothing reads is refused, unless
            it starts with ``+``.
    """
    cfg = copy.deepcopy(config) if isinstance(config, Config) else _read(find_config(config))
    if cfg.get("default_scope") in ("mmseg", "mmpretrain"):
        stack.require(cfg.default_scope)
    options = dict(cfg_options or {})
    overridden_root = options.pop("data_root", None)  # Upstream accepts this and changes nothing.
    if (root := data_root or overridden_root) is not None:
        set_in_datasets(cfg, "data_root", str(Path(root).expanduser()))
    apply_overrides(cfg, options)
    if split is not None:
        set_split(cfg, split)
    if groups is not None:
        set_groups(cfg, groups)
    return cfg


def config_name(cfg: Config) -> str:
    return Path(cfg.filename or "run").stem


def find_config(config: str | Path) -> Path:
    path = Path(find_base(str(config), "")[0] if "::" in str(config) else config).expanduser()
    if path.is_file() or latest_checkpoint(path):
        return path
    if path.name == "best":
        return locate(path)
    shipped = shipped_configs()
    # A path into the checkout's configs/ also works where mmtex is only installed.
    if path.stem in shipped and shipped[path.stem].with_suffix("").match(str(path.with_suffix(""))):
        return shipped[path.stem]
    if path.is_dir():
        raise UserError(
            f"{config} is a folder with no checkpoint, and not a config. If it holds your data, "
            f"write `segmentation --data-root {config}`, or `classification` for class folders."
        )
    nearest = get_close_matches(path.stem, shipped, n=3, cutoff=0.5)
    hint = f"Did you mean {' or '.join(nearest)}?" if nearest else "`mmtex configs` lists them."
    raise UserError(f"{config} is neither a file nor the name of a shipped config. {hint}")


def config_of(checkpoint: Checkpoint, name: str) -> Config:
    """The config that a checkpoint holds, set to start from its weights."""
    cfg = checkpoint.config()
    for key in ("work_dir", "resume_from", "device"):
        cfg.pop(key, None)
    cfg.load_from, cfg.resume = str(checkpoint.path), False
    if checkpoint.image_scaling.get("value_range") or checkpoint.image_scaling.get("bands"):
        inherit_data_settings(cfg, checkpoint)
    return Config(cfg.to_dict(), cfg_text=" ", filename=f"{name}.py")


def _read(path: Path) -> Config:
    if path.suffix in CONFIG_SUFFIXES:
        return read_config_file(path)
    return config_of(read_source(path), path.resolve().stem)
