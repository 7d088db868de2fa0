"""A segmenter's prediction, without its logits ever existing at the size of the image."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from mmtex.ops.resampling import bands


class Resized(NamedTuple):
    """Logits [K, h, w], and the matrices [H, h] and [W, w] on the CPU that resize them."""

    logits: Tensor
    down: Tensor
    across: Tensor


@torch.no_grad()
def resized_argmax(
    views: Sequence[Resized], dtype: torch.dtype = torch.long, confidence: Tensor | None = None
) -> Tensor:
    """Each pixel's most likely class, [H, W], by the mean softmax of one or more views.

    A tensor given as ``confidence`` is filled with that class's probability, from 0 to 255.
    """
    device, classes = views[0].logits.device, len(views[0].logits)
    height, width = len(views[0].down), len(views[0].across)
    cuts = [bands(view.down, 2 * classes * width, device) for view in views]
    views = [Resized(*(part.to(device, torch.float32) for part in view)) for view in views]
    ranks = torch.arange(classes, 0, -1, dtype=torch.float32, device=device).unsqueeze(1)
    labels = torch.empty(height, width, dtype=dtype, device=device)
    with torch.autocast(device.type, enabled=False):
        wides = [view.logits.transpose(0, 1).contiguous() @ view.across.T for view in views]
        for parts in zip(*cuts, strict=True):
            tiles = [
                torch.tensordot(view.down[rows, sources], wide[sources], 1)
                for view, wide, (rows, sources) in zip(views, wides, parts, strict=True)
            ]
            scores = (
                tiles[0]
                if len(tiles) == 1
                else sum(x.softmax(1) for x in tiles[1:]) + tiles[0].softmax(1)
            )
            if confidence is not None:
                chances = scores.softmax(1) if len(tiles) == 1 else scores / len(tiles)
                confidence[parts[0][0]] = (255 * chances.amax(1)).round()
            # The same as argmax, which a CPU does not vectorise.
            first = scores.eq_(scores.amax(1, keepdim=True)).mul_(ranks).amax(1)
            labels[parts[0][0]] = (classes - first) % classes
    return labels
