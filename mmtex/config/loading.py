"""Finding and reading configs."""

import copy
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeAlias
from unittest.mock import patch

from mmengine.config import Config
from mmengine.registry import DATASETS, DefaultScope

from mmtex import stack
from mmtex.checkpoints.checkpoint import latest_checkpoint, read_checkpoint
from mmtex.checkpoints.sources import locate
from mmtex.checkpoints.stored_config import stored_config
from mmtex.config.overrides import apply_overrides
from mmtex.errors import UserError

ConfigSource: TypeAlias = str | Path | Config
CONFIG_SUFFIXES = (".py", ".json", ".yaml", ".yml")
LOADERS = ("train_dataloader", "val_dataloader", "test_dataloader")


def shipped_folder(package: str = "mmtex") -> Path:
    """What holds an OpenMMLab package's ``configs/``: ``.mim`` in a wheel, or the checkout."""
    if (spec := find_spec(package)) is None or spec.origin is None:
        raise UserError(f"The config inherits from {package}::, but {package} is not installed.")
    code = Path(spec.origin).parent
    return code / ".mim" if (code / ".mim").is_dir() else code.parent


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
    cfg_options: Mapping[str, Any] | None = None,
) -> Config:
    """Read a config, given as a path or the name of a shipped one.

    Args:
        config: A `Config` is copied. A checkpoint or a work folder gives the config that it holds,
            set to start from its weights.
        data_root: The folder of every data set in the config.
        split: Which of their splits, from 1.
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
    return cfg


def has_splits(cfg: Config) -> bool:
    loaders = (cfg.get(name) or {} for name in LOADERS)
    datasets = [dataset for loader in loaders for dataset in _datasets(loader.get("dataset"))]
    return all(isinstance(dataset.get("split"), int) for dataset in datasets)


def set_split(cfg: Config, split: int) -> None:
    if has_splits(cfg):
        set_in_datasets(cfg, "split", split)
    elif split != 1:
        raise UserError(f"There is no split {split}: the data of {cfg.filename} has only one.")


def set_in_datasets(cfg: Config, key: str, value: Any) -> None:
    for name in LOADERS:
        for dataset in _datasets((cfg.get(name) or {}).get("dataset")):
            dataset[key] = value
    if key in cfg:
        cfg[key] = value


def set_backbone_weights(cfg: Config, source: str) -> None:
    cfg.model.pop("pretrained", None)  # Stock configs' older spelling, which excludes init_cfg.
    backbone = cfg.model.backbone
    backbone.pop("pretrained", None)
    backbone.init_cfg = None if source == "none" else {"type": "Pretrained", "checkpoint": source}


def build_dataset(cfg: Config, purpose: str) -> Any:
    """The data set of the ``train``, ``val`` or ``test`` loader."""
    if (loader := cfg.get(f"{purpose}_dataloader")) is None:
        raise UserError(f"{cfg.filename} has no {purpose}_dataloader.")
    with DefaultScope.overwrite_default_scope(cfg.get("default_scope")):
        return DATASETS.build(loader["dataset"])


def config_name(cfg: Config) -> str:
    return Path(cfg.filename or "run").stem


def _datasets(dataset: dict[str, Any] | None) -> Iterator[dict[str, Any]]:
    """The data sets that read files, inside any that repeat or join others."""
    if dataset is None:
        return
    inner = dataset.get("datasets") or [dataset.get("dataset")]
    if inner == [None]:
        yield dataset
    for item in inner:
        yield from _datasets(item)


def find_config(config: str | Path) -> Path:
    path = Path(_find_base(str(config), "")[0] if "::" in str(config) else config).expanduser()
    if path.is_file() or latest_checkpoint(path):
        return path
    shipped = shipped_configs()
    # A path into the checkout's configs/ also works where mmtex is only installed.
    if path.stem in shipped and shipped[path.stem].with_suffix("").match(str(path.with_suffix(""))):
        return shipped[path.stem]
    nearest = get_close_matches(path.stem, shipped, n=3, cutoff=0.5)
    hint = f"Did you mean {' or '.join(nearest)}?" if nearest else "`mmtex configs` lists them."
    raise UserError(f"{config} is neither a file nor the name of a shipped config. {hint}")


def _read(path: Path) -> Config:
    if path.suffix not in CONFIG_SUFFIXES:
        return _of_checkpoint(path)
    try:
        # mmengine's own search for `_base_ = "mmseg::..."` fails on both stacks, and refuses mmtex.
        with patch.object(Config, "_get_cfg_path", _find_base):
            return Config.fromfile(str(path))
    except (OSError, SyntaxError, NameError, KeyError, TypeError, AttributeError, ValueError) as e:
        raise UserError(f"{path} cannot be read as a config: {e}") from e


def _of_checkpoint(path: Path) -> Config:
    cfg = stored_config(read_checkpoint(file := locate(path)), file)
    for key in ("work_dir", "resume_from"):
        cfg.pop(key, None)
    cfg.load_from, cfg.resume = str(file), False
    return Config(cfg.to_dict(), cfg_text=" ", filename=f"{path.resolve().stem}.py")


def _find_base(base: str, child: str) -> tuple[str, str | None]:
    """The file that a ``_base_`` entry names, and the scope of the types in it."""
    package, is_shipped, name = base.rpartition("::")
    if not is_shipped:
        return str(Path(child).parent / base), None
    return str(shipped_folder(package) / "configs" / name), None if package == "mmtex" else package
