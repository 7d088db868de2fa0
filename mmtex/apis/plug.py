"""Writing a config that adds DSR or the refiner to another."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import nn

from mmtex.atomic import replacing
from mmtex.config import plugging
from mmtex.config.loading import CONFIG_SUFFIXES, find_config, load_config
from mmtex.config.pure_python import is_pure_python
from mmtex.errors import UserError
from mmtex.layers import DSR, DetailRefiner


@dataclass(frozen=True)
class PlugResult:
    """
    Attributes:
        config: The file that was written.
        place: Where the new part is, in words.
        parameters: The model's, without it.
        added_parameters: The new part's.
        added_multiply_adds: Its own in convolutions, for one image: what papers call FLOPs.
        size: That image's height and width.
    """

    config: Path
    place: str
    parameters: int
    added_parameters: int
    added_multiply_adds: int
    size: tuple[int, ...]


def plug(
    config: str | Path, out: str | Path, *, refiner: bool = False, size: Sequence[int] | None = None
) -> PlugResult:
    """Write a config that inherits another and adds DSR, as ``mmtex plug`` does.

    Nothing is downloaded, no data is needed, and nothing is written unless the new model runs.

    Args:
        config: A path, a shipped name, or one like ``mmseg::pspnet/pspnet_r50-d8_....py``.
        out: The ``.py`` file to write.
        refiner: Add `mmtex.DetailRefiner` to a segmenter, in place of DSR.
        size: The height and width to try the model at; by default its training crop.
    """
    source, out = find_config(config).absolute(), Path(out).expanduser().absolute()
    if source.suffix not in CONFIG_SUFFIXES:
        raise UserError(f"{config} is not a config file. A run's is in its work folder.")
    if out.exists() or out.suffix != ".py":
        raise UserError(f"--out {out} must be a new file that ends in .py.")
    cfg = load_config(source)
    if not isinstance(cfg.get("model", {}).get("type"), str) or "backbone" not in cfg.model:
        raise UserError(f"{source.name} needs a model.backbone.")
    model = plugging.build_model(cfg)
    if any(isinstance(part, DetailRefiner if refiner else DSR) for part in model.modules()):
        raise UserError(f"{config} has {'a refiner' if refiner else 'DSR'} already.")
    size = tuple(size or plugging.training_size(cfg))
    if len(size) != 2 or min(size) < 1:
        raise UserError(f"--size takes a height and a width in pixels, but got {size}.")
    stem = next((x for x in model.backbone.modules() if isinstance(x, nn.Conv2d)), None)
    image = torch.randn(1, stem.in_channels if stem else 3, *size)
    if refiner:
        place, edit, added = plugging.refiner_edit(source, cfg, image)
    else:
        place, edit, added = plugging.first_edit_that_runs(source, cfg, model, image)
    # Within a project the two files move together.
    nearby = all(path.is_relative_to(Path.cwd()) for path in (source, out))
    base = os.path.relpath(source.resolve(), out.parent.resolve()) if nearby else source
    text = plugging.config_text(base, cfg, edit)
    if is_pure_python(source):  # It cannot be inherited from, so the new config stands alone.
        text = plugging.edited(source, cfg, edit).pretty_text
    with replacing(out) as partial:
        partial.write_text(text, "utf-8")
    return PlugResult(out, place, plugging.count_parameters(model), *added, size)
