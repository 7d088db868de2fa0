"""Finding where DSR fits into a model, by running its backbone."""

import inspect
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from mmtex.errors import UserError
from mmtex.models.with_dsr import token_grid

MOST_EXTRA_TOKENS = 8


def run_backbone(backbone: nn.Module, image: Tensor) -> Any:
    """Those made for masked pretraining need to be told that there is no mask."""
    mask = inspect.signature(backbone.forward).parameters.get("mask")
    return backbone(image, None) if mask and mask.default is mask.empty else backbone(image)


@torch.no_grad()
def neck_options(model: Any, image: Tensor) -> dict[str, Any] | None:
    """`DSRNeck`'s arguments for the deepest map that the head reads, if the backbone gives one."""
    head = getattr(model, "decode_head", None)
    head = head[0] if isinstance(head, nn.ModuleList) else head
    read = -1 if getattr(model, "neck", None) is not None else getattr(head, "in_index", -1)
    level = read if isinstance(read, int) else read[-1]
    widths, counts = set(), set()
    for training in (True, False):  # Some give more maps for training. Their norms stay still.
        model.backbone.training = training
        outputs = run_backbone(model.backbone, image)
        maps = [outputs] if isinstance(outputs, Tensor) else outputs
        if not isinstance(maps, Sequence) or not -len(maps) <= level < len(maps):
            return None
        if not _is_map(maps[level], image):
            return None
        widths.add(maps[level].shape[1])
        counts.add(len(maps))
    if len(widths) > 1:
        return None
    is_last = level == -1 or counts == {level + 1}
    return {"in_channels": widths.pop()} | ({} if is_last else {"levels": level})


def inner_options(backbone: nn.Module, image: Tensor) -> dict[str, Any] | None:
    """`InnerDSR`'s arguments for the last block whose every pixel bears on the backbone's output.

    A ViT that gives its class token reads the last block's patches nowhere, so that one is not it.
    """
    calls: list[tuple[str, Tensor]] = []

    def note(name: str, part: nn.Module, inputs: Any, output: Any) -> None:
        first = output[0] if isinstance(output, tuple | list) else output
        if isinstance(first, Tensor) and first.requires_grad:
            calls.append((name, first))

    with ExitStack() as hooks:
        for name, part in backbone.named_modules():
            if name:
                hooks.enter_context(part.register_forward_hook(partial(note, name)))
        outputs = list(_tensors(run_backbone(backbone, image.clone().requires_grad_())))
    counts = Counter(name for name, _ in calls)
    places = [
        (x, {"after": name, **layout})
        for name, x in reversed(calls)
        if counts[name] == 1 and (layout := _layout(x, image))
    ]
    # Whole blocks before single layers.
    places.sort(key=lambda place: not any(backbone.get_submodule(place[1]["after"]).children()))
    if not places or not outputs:
        return None
    pulls = [torch.randn_like(x) for x in outputs]
    for x, options in places:
        (gradient,) = torch.autograd.grad(outputs, x, pulls, retain_graph=True, allow_unused=True)
        if gradient is not None and gradient[:, options.get("extra_tokens", 0) :].any():
            if "stride" in options:
                _require_fixed_order(backbone, image, outputs[0])
            return options
    return None


@torch.no_grad()
def _require_fixed_order(backbone: nn.Module, image: Tensor, output: Tensor) -> None:
    """A random quarter of the tokens, as MAE keeps, has the size of a grid without being one."""
    again = run_backbone(backbone, image)
    while not isinstance(again, Tensor):
        again = again[0]
    if (again - output).abs().max() > 1e-2 * output.abs().max():
        raise UserError(
            f"{type(backbone).__name__} drops tokens at random, so they form no map for DSR. Add "
            "it to the config that fine-tunes this model."
        )


def _tensors(outputs: Any) -> Iterator[Tensor]:
    if isinstance(outputs, tuple | list):
        yield from (x for item in outputs for x in _tensors(item))
    elif isinstance(outputs, Tensor) and outputs.requires_grad:
        yield outputs


def _is_map(x: Any, image: Tensor) -> bool:
    """Whether it is [B, C, H, W], with several pixels, in about the image's proportions."""
    if not isinstance(x, Tensor) or x.ndim != 4 or len(x) != len(image) or min(x.shape[2:]) < 2:
        return False
    return abs(x.shape[2] * image.shape[3] - x.shape[3] * image.shape[2]) < max(image.shape[2:])


def _layout(x: Tensor, image: Tensor) -> dict[str, Any] | None:
    if _is_map(x, image):
        return {"in_channels": x.shape[1]}
    if x.ndim == 4 and _is_map(x.movedim(3, 1), image):
        return {"in_channels": x.shape[3], "layout": "NHWC"}
    if x.ndim != 3 or len(x) != len(image):
        return None
    size = image.shape[2:]
    # Several strides give one grid at this size. Only the true one does at all others.
    strides = sorted(range(2, min(size) // 2 + 1), key=lambda s: (size[0] % s + size[1] % s, s))
    for stride in strides:
        for extra in range(MOST_EXTRA_TOKENS + 1):
            if token_grid(x.shape[1] - extra, size, stride):
                grid = {"layout": "tokens", "stride": stride, "extra_tokens": extra}
                return {"in_channels": x.shape[2], **grid}
    return None
