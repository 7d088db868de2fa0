"""Writing a config that adds DSR to another."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import nn

from mmtex.atomic import replacing
from mmtex.config import plugging
from mmtex.config.loading import CONFIG_SUFFIXES, find_config, load_config
from mmtex.errors import UserError
from mmtex.layers import DSR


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
    model = plugging.build_model(cfg)
    if any(isinstance(part, DSR) for part in model.modules()):
        raise UserError(f"{config} has DSR already.")
    size = tuple(size or plugging.training_size(cfg))
    if len(size) != 2 or min(size) < 1:
        raise UserError(f"--size takes a height and a width in pixels, but got {size}.")
    stem = next((x for x in model.backbone.modules() if isinstance(x, nn.Conv2d)), None)
    image = torch.randn(1, stem.in_channels if stem else 3, *size)
    place, edit, added = plugging.first_edit_that_runs(source, cfg, model, image)
    # Within a project the two files move together.
    nearby = all(path.is_relative_to(Path.cwd()) for path in (source, out))
    base = os.path.relpath(source.resolve(), out.parent.resolve()) if nearby else source
    with replacing(out) as partial:
        partial.write_text(plugging.config_text(base, cfg, edit), "utf-8")
    return PlugResult(out, place, plugging.count_parameters(model), *added, size)
