"""`upsampled_cross_entropy` against mmseg's resize, loss and accuracy"""

from collections.abc import Iterator
from functools import partial

import torch
from mmseg.models.losses import accuracy, cross_entropy
from mmseg.models.utils import resize
from torch import Tensor

from benchmarks.ops import compare
from benchmarks.tables import Row
from mmtex.ops import upsampled_cross_entropy


def fused(target: Tensor, logits: Tensor) -> Tensor:
    return upsampled_cross_entropy(logits, target).loss / target.numel()


def stock(target: Tensor, logits: Tensor) -> Tensor:
    full = resize(logits, target.shape[1:], mode="bilinear", align_corners=False)
    accuracy(full, target, ignore_index=255)
    return cross_entropy(full, target, ignore_index=255)


def rows(device: torch.device) -> Iterator[Row]:
    batch = 2 if device.type == "cpu" else 8
    for classes, coarse, fine in ((150, 64, 512), (19, 97, 769), (2, 32, 128)):
        logits = torch.randn(batch, classes, coarse, coarse, device=device)
        target = torch.randint(classes, (batch, fine, fine), device=device)
        label = f"{batch} of {classes} classes, {coarse} to {fine}"
        forms = partial(fused, target), partial(stock, target)
        yield compare(label, *forms, [logits], (4, 5) if classes == 150 else None)
