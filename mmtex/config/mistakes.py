"""Mistakes in a config that OpenMMLab ignores, or reports without naming them."""

import ast
import glob
import warnings
from collections.abc import Iterator
from difflib import get_close_matches
from importlib.util import find_spec
from itertools import combinations
from pathlib import Path
from typing import Any

from mmengine.config import Config
from mmengine.registry import OPTIMIZERS

from mmtex.checkpoints.work_folder import RUN_CONFIG_HEADER
from mmtex.errors import UserError

# The keys of OpenMMLab 0.x that nothing reads any more, and what has taken their place.
_REPLACEMENTS = {
    "fp16": "pass --amp, or write optim_wrapper = dict(type='AmpOptimWrapper')",
    "optimizer_config": "write optim_wrapper = dict(clip_grad=..., accumulative_counts=...)",
    "lr_config": "write param_scheduler = [dict(type='PolyLR', ...)]",
    "momentum_config": "add a momentum scheduler to param_scheduler",
    "runner": "write train_cfg = dict(max_iters=...), or max_epochs",
    "total_iters": "write train_cfg = dict(max_iters=...)",
    "total_epochs": "write train_cfg = dict(max_epochs=...)",
    "workflow": "write train_cfg = dict(val_interval=...)",
    "evaluation": "write train_cfg = dict(val_interval=...) and val_evaluator",
    "checkpoint_config": "write default_hooks = dict(checkpoint=dict(interval=...))",
    "log_config": "write default_hooks = dict(logger=dict(interval=...)) and visualizer",
    "data": "write train_dataloader, val_dataloader and test_dataloader",
    "dist_params": "write env_cfg = dict(dist_cfg=...)",
    "optimizer": "write optim_wrapper = dict(optimizer=...)",
}


def require_no_outdated_keys(path: Path) -> None:
    """Refuse them, unless a stock config of that name has them too.

    The copy in a work folder gets a warning. It may have inherited them, and has to stay readable.
    """
    text = path.read_bytes()
    for key, line in _outdated_keys(text).items():
        if any(key in _outdated_keys(stock.read_bytes()) for stock in _stock_configs(path.name)):
            continue
        message = (
            f"{path} sets `{key}` on line {line}. That key is from OpenMMLab 0.x, and has no "
            f"effect. In its place, {_REPLACEMENTS[key]}."
        )
        if not text.startswith(RUN_CONFIG_HEADER.encode()):
            raise UserError(message)
        warnings.warn(message, stacklevel=2)


def _outdated_keys(text: bytes) -> dict[str, int]:
    """With their lines. A name that the file goes on to use is a variable of its own."""
    tree = ast.parse(text)
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    used = {name.id for name in names if not isinstance(name.ctx, ast.Store)}
    if any(name.id == "optim_wrapper" for name in names):  # It says which optimiser it means.
        used.add("optimizer")
    targets = (x for line in tree.body if isinstance(line, ast.Assign) for x in line.targets)
    assigned = {target.id: target.lineno for target in targets if isinstance(target, ast.Name)}
    return {key: line for key, line in assigned.items() if key in _REPLACEMENTS.keys() - used}


def _stock_configs(name: str) -> Iterator[Path]:
    for package in ("mmseg", "mmpretrain", "mmdet"):
        if (spec := find_spec(package)) and spec.origin:
            yield from Path(spec.origin).parent.glob(f".mim/configs/**/{glob.escape(name)}")


def require_buildable_model(cfg: Config) -> None:
    model = cfg.get("model")
    if not isinstance(model, dict):
        return
    backbone = model.get("backbone") or {}
    if backbone.get("plugins") and backbone.get("depth") in (18, 34):
        raise UserError(
            f"model.backbone.plugins needs the bottleneck blocks of ResNet-50 or deeper, and "
            f"depth is {backbone['depth']}. Remove it, and write "
            "neck=dict(type='mmtex.DSRNeck', in_channels=512) in the model."
        )
    preprocessor = model.get("data_preprocessor") or {}
    for key, section in {"": preprocessor, ".test_cfg": preprocessor.get("test_cfg") or {}}.items():
        if section.get("size") is not None and section.get("size_divisor") is not None:
            raise UserError(
                f"model.data_preprocessor{key} has both size and size_divisor, and takes one. Set "
                "size=None, or to pad only in testing write test_cfg=dict(size_divisor=...) there."
            )


def require_trainable(cfg: Config) -> None:
    model = cfg.get("model")
    if cfg.get("default_scope") == "mmseg" and isinstance(model, dict):
        _require_one_plugin_a_place((model.get("backbone") or {}).get("plugins") or [])
    for key, name in _optimisers(cfg.get("optim_wrapper"), "optim_wrapper"):
        with OPTIMIZERS.switch_scope_and_registry(cfg.get("default_scope")) as registry:
            if isinstance(name, str) and registry.get(name) is None:
                known = {x.lower(): x for x in (*OPTIMIZERS.module_dict, *registry.module_dict)}
                (nearest,) = get_close_matches(name.lower(), known, n=1, cutoff=0)
                raise UserError(
                    f"{key}.type is {name!r}, and there is no such optimiser. The nearest is "
                    f"{known[nearest]!r}."
                )


def _require_one_plugin_a_place(plugins: list[dict[str, Any]]) -> None:
    """mmseg gives each the same input, and keeps only the last one's output."""
    for (first, a), (second, b) in combinations(enumerate(plugins), 2):
        stages = zip(*(x.get("stages") or [True] * 4 for x in (a, b)), strict=False)
        has_ours = any(str(x["cfg"]["type"]).startswith("mmtex.") for x in (a, b))
        if has_ours and a["position"] == b["position"] and any(map(all, stages)):
            raise UserError(
                f"model.backbone.plugins {first} and {second} are both at {a['position']} in one "
                "stage, where mmseg's ResNet would never train the first. Give them different "
                "positions or stages."
            )


def _optimisers(wrapper: Any, key: str) -> Iterator[tuple[str, Any]]:
    if not isinstance(wrapper, dict):
        return
    if isinstance(wrapper.get("optimizer"), dict):
        yield f"{key}.optimizer", wrapper["optimizer"].get("type")
    for name, part in wrapper.items():  # A model may have one wrapper for each of its parts.
        yield from _optimisers(part, f"{key}.{name}")
