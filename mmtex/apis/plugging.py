"""Writing a config that adds DSR to another."""

import copy
import inspect
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from mmengine.config import Config
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import MODELS, DefaultScope
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

from mmtex.apis.configs import CONFIG_SUFFIXES, find_config, load_config
from mmtex.atomic import replacing
from mmtex.engine.classes import heads_of
from mmtex.errors import UserError
from mmtex.layers import DSR
from mmtex.models.placing import inner_options, neck_options


@dataclass(frozen=True)
class PlugResult:
    """
    Attributes:
        config: The file that was written.
        place: Where DSR is, in words.
        parameters: The model's, without DSR.
        added_parameters: DSR's.
        added_multiply_adds: DSR's in convolutions, for one image: what papers call FLOPs.
        size: That image's height and width.
    """

    config: Path
    place: str
    parameters: int
    added_parameters: int
    added_multiply_adds: int
    size: tuple[int, ...]


def plug(config: str | Path, out: str | Path, *, size: Sequence[int] | None = None) -> PlugResult:
    """Write a config that inherits another and adds DSR, as ``mmtex plug`` does.

    Nothing is downloaded, no data is needed, and nothing is written unless the new model runs.

    Args:
        config: A path, a shipped name, or one like ``mmseg::pspnet/pspnet_r50-d8_....py``.
        out: The ``.py`` file to write.
        size: The height and width to try the model at; by default its training crop.
    """
    source, out = find_config(config).absolute(), Path(out).expanduser().absolute()
    if source.suffix not in CONFIG_SUFFIXES:
        raise UserError(f"{config} is not a config file. A run's is in its work folder.")
    if out.exists() or out.suffix != ".py":
        raise UserError(f"--out {out} must be a new file that ends in .py.")
    cfg = load_config(source)
    if not isinstance(cfg.get("model", {}).get("type"), str) or "backbone" not in cfg.model:
        raise UserError(f"{config} needs a model with a backbone, and types written as strings.")
    model = _build(cfg)
    if any(isinstance(part, DSR) for part in model.modules()):
        raise UserError(f"{config} has DSR already.")
    size = tuple(size or _training_size(cfg))
    if len(size) != 2 or min(size) < 1:
        raise UserError(f"--size takes a height and a width in pixels, but got {size}.")
    stem = next((x for x in model.backbone.modules() if isinstance(x, nn.Conv2d)), None)
    image = torch.randn(1, stem.in_channels if stem else 3, *size)
    place, edit = _choose(cfg, model, image)
    parameters = _count(model)
    del model

    with TemporaryDirectory() as folder:
        (trial := Path(folder, "trial.py")).write_text(_config_text(source, edit), "utf-8")
        added = _cost(_build(load_config(trial)), image)
    # Within a project the two files move together.
    nearby = all(path.is_relative_to(Path.cwd()) for path in (source, out))
    base = os.path.relpath(source.resolve(), out.parent.resolve()) if nearby else source
    with replacing(out) as partial:
        partial.write_text(_config_text(base, edit), "utf-8")
    return PlugResult(out, place, parameters, *added, size)


def _build(cfg: Config) -> Any:
    description = copy.deepcopy(cfg.model)
    for _, head in heads_of(description):
        if head.get("num_classes", 0) is None:  # The data would decide.
            head["num_classes"] = 2
    with DefaultScope.overwrite_default_scope(cfg.get("default_scope")):
        return revert_sync_batchnorm(MODELS.build(description)).requires_grad_(False).eval()


def _training_size(cfg: Config) -> Sequence[int]:
    size = (cfg.model.get("data_preprocessor") or {}).get("size")
    dataset = (cfg.get("train_dataloader") or cfg.get("test_dataloader") or {}).get("dataset", {})
    for step in reversed(dataset.get("pipeline") or dataset.get("dataset", {}).get("pipeline", [])):
        scale = step.get("scale")  # OpenMMLab's scales give the width first.
        size = size or step.get("crop_size") or (scale[::-1] if type(scale) is tuple else scale)
    return (size, size) if isinstance(size, int) else size or (224, 224)


def _choose(cfg: Config, model: Any, image: Tensor) -> tuple[str, str]:
    """The place in words, and the keyword of ``model = dict(...)`` that puts DSR there."""
    takes_neck = any("neck" in inspect.signature(x).parameters for x in type(model).mro()[:-1])
    if takes_neck and (options := neck_options(model, image)):
        neck = _source({"type": "mmtex.DSRNeck", **options})
        if not (other := cfg.model.get("neck")):
            return "as a neck", f"neck={neck}"
        if isinstance(other, dict):
            return "ahead of the neck", f"neck=[{neck}, _base_.model.neck]"
        return "ahead of the necks", f"neck=[{neck}, *_base_.model.neck]"
    if options := inner_options(model.backbone, image):
        keys = {"type": "mmtex.WithDSR", "backbone_type": cfg.model.backbone.type, "dsr": options}
        lines = "".join(f"        {key}={_source(value)},\n" for key, value in keys.items())
        return f"after backbone.{options['after']}", f"backbone=dict(\n{lines}    )"
    raise UserError(
        f"No block of {cfg.model.backbone.type} gives a feature map or a grid of tokens at "
        f"{image.shape[2]} x {image.shape[3]}, so DSR has no place. Another --size may give one."
    )


def _cost(model: Any, image: Tensor) -> tuple[int, int]:
    (block,) = (part for part in model.modules() if isinstance(part, DSR))
    seen: list[Tensor] = []
    with block.register_forward_pre_hook(lambda _, inputs: seen.extend(inputs)):
        features = model.backbone(image)
        if not seen:
            model.neck(features)
    with FlopCounterMode(display=False) as counter:
        block(seen[0])
    return _count(block), counter.get_total_flops() // 2


def _count(module: nn.Module) -> int:
    return sum(parameter.numel() for parameter in module.parameters())


def _config_text(base: str | Path, edit: str) -> str:
    return (
        "# A new DSR block is the identity, so the base config's trained weights still apply."
        f"\n_base_ = [{_source(str(base))}]\nmodel = dict(\n    {edit},\n)\n"
    )


def _source(value: Any) -> str:
    if isinstance(value, dict):
        return f"dict({', '.join(f'{key}={_source(item)}' for key, item in value.items())})"
    # mmengine would substitute for text in double braces.
    return json.dumps(value, ensure_ascii=False).replace("{", r"\x7b")
