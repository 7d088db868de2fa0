"""Writing a config that adds DSR to another."""

import copy
import inspect
import json
import os
from collections.abc import Iterator, Sequence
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
from mmtex.models.placing import inner_options, neck_options, run_backbone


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
        raise UserError(f"{source.name} needs a model.backbone, and types written as strings.")
    model = _build(cfg)
    if any(isinstance(part, DSR) for part in model.modules()):
        raise UserError(f"{config} has DSR already.")
    size = tuple(size or _training_size(cfg))
    if len(size) != 2 or min(size) < 1:
        raise UserError(f"--size takes a height and a width in pixels, but got {size}.")
    stem = next((x for x in model.backbone.modules() if isinstance(x, nn.Conv2d)), None)
    image = torch.randn(1, stem.in_channels if stem else 3, *size)
    place, edit, added = _first_that_runs(source, cfg, model, image)
    # Within a project the two files move together.
    nearby = all(path.is_relative_to(Path.cwd()) for path in (source, out))
    base = os.path.relpath(source.resolve(), out.parent.resolve()) if nearby else source
    with replacing(out) as partial:
        partial.write_text(_config_text(base, cfg, edit), "utf-8")
    return PlugResult(out, place, _count(model), *added, size)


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
        scale = step.get("scale")  # It gives the width first, or is a range of ratios.
        if isinstance(scale, tuple):
            scale = scale[::-1] if isinstance(scale[0], int) else None
        size = size or step.get("crop_size") or step.get("size") or scale
    return (size, size) if isinstance(size, int) else size or (224, 224)


def _first_that_runs(
    source: Path, cfg: Config, model: Any, image: Tensor
) -> tuple[str, str, tuple[int, int]]:
    fault = "no part of it gives a feature map or a grid of tokens"
    try:
        for place, edit in _places(cfg, model, image):
            with TemporaryDirectory() as folder:
                trial = Path(folder, "trial.py")
                trial.write_text(_config_text(source, cfg, edit), "utf-8")
                try:
                    return place, edit, _cost(_build(load_config(trial)), image)
                except (RuntimeError, TypeError) as error:  # The neck may want something else.
                    fault = str(error)
    except (RuntimeError, AssertionError, AttributeError) as error:
        fault = f"it does not run on an image alone ({error})"
    raise UserError(
        f"DSR has no place on {cfg.model.backbone.type} at {image.shape[2]} x {image.shape[3]}: "
        f"{fault}. If that is the wrong size, give --size."
    )


def _places(cfg: Config, model: Any, image: Tensor) -> Iterator[tuple[str, str]]:
    """Each in words, and as a keyword of ``model = dict(...)``. A neck is the plainer."""
    takes_neck = any("neck" in inspect.signature(x).parameters for x in type(model).mro()[:-1])
    if takes_neck and (options := neck_options(model, image)):
        options = {"type": "mmtex.DSRNeck", **options}
        other, neck = cfg.model.get("neck"), _source(options)
        if not other:
            replace = {"_delete_": True} if "neck" in cfg.model else {}  # None takes no keys.
            yield "as a neck", f"neck={_source(replace | options)}"
        elif isinstance(other, dict):
            yield "ahead of the neck", f"neck=[{neck}, _base_.model.neck]"
        else:
            yield "ahead of the necks", f"neck=[{neck}, *_base_.model.neck]"
    if options := inner_options(model.backbone, image):
        keys = {"type": "mmtex.WithDSR", "backbone_type": cfg.model.backbone.type, "dsr": options}
        lines = "".join(f"        {key}={_source(value)},\n" for key, value in keys.items())
        yield f"after backbone.{options['after']}", f"backbone=dict(\n{lines}    )"


def _cost(model: Any, image: Tensor) -> tuple[int, int]:
    block = next(part for part in model.modules() if isinstance(part, DSR))
    seen: list[Tensor] = []
    with block.register_forward_pre_hook(lambda _, inputs: seen.extend(inputs)):
        features = run_backbone(model.backbone, image)
        if not seen:
            model.neck(features)
    with FlopCounterMode(display=False) as counter:
        block(seen[0])
    return _count(block), counter.get_total_flops() // 2


def _count(module: nn.Module) -> int:
    return sum(parameter.numel() for parameter in module.parameters())


def _config_text(base: str | Path, cfg: Config, edit: str) -> str:
    lines = [
        "# A new DSR block is the identity, so the base config's trained weights still apply.",
        f"_base_ = [{_source(str(base))}]",
        f"model = dict(\n    {edit},\n)",
    ]
    if cfg.get("work_dir"):  # The new run must neither resume nor overwrite the one in there.
        lines += ["work_dir = None", "resume = False"]
    return "\n".join([*lines, ""])


def _source(value: Any) -> str:
    if isinstance(value, dict):
        return f"dict({', '.join(f'{key}={_source(item)}' for key, item in value.items())})"
    if not isinstance(value, str):
        return repr(value)
    # mmengine would substitute for text in double braces.
    return json.dumps(value, ensure_ascii=False).replace("{", r"\x7b")
