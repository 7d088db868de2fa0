"""Learning from the unlabelled pixels around scribbles."""

from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmtex.models.balanced_loss import class_probabilities

# Both are in cells of the logits.
_NEIGHBOURS = ((0, 1), (1, 0), (2, 2), (2, -2))  # Rows down and columns across.
_REACH = 2  # Of a stroke, for the area loss.
_REMEMBERED_BATCHES = 128


class Scribbles(NamedTuple):
    """
    Attributes:
        target: [B, H, W], a batch's masks.
        labelled: The same shape, true where they name a class.
        inside: The same shape, false where an image was padded.
        counts: [K], how many pixels each class has labelled.
    """

    target: Tensor
    labelled: Tensor
    inside: Tensor
    counts: Tensor


class ScribbleLoss(nn.Module):
    """What a segmenter adds to its head's loss when most pixels of a batch have no label.

    People scribble on rare classes far more densely than on common ones, and seldom beside an edge.
    A model of the scribbled pixels alone therefore draws rare classes several times too large.
    docs/methods.md has the two terms that hold it back.

    Args:
        num_classes: The segmenter passes its head's.
        ignore_index: The label of unlabelled pixels, which it passes too.
        area_weight: That of the term that keeps a class from spreading around its strokes.
        smoothness_weight: That of the term that moves boundaries to the image's edges.
        dropout: The share of the backbone's channels that such a step leaves out, so that the head
            is slow to learn where the strokes lie.
    """

    def __init__(
        self,
        num_classes: int,
        ignore_index: int = 255,
        area_weight: float = 1.5,
        smoothness_weight: float = 2.0,
        dropout: float = 1 / 3,
    ) -> None:
        super().__init__()
        self.num_classes, self.ignore_index = max(num_classes, 2), ignore_index
        self.area_weight, self.smoothness_weight = area_weight, smoothness_weight
        self.dropout = nn.Dropout2d(dropout)
        self._counts_and_areas = deque[Tensor](maxlen=_REMEMBERED_BATCHES)

    def find_scribbles(self, samples: Sequence[Any]) -> Scribbles | None:
        """None if at least half of the images' own pixels are labelled, as in whole masks."""
        target = torch.cat([sample.gt_sem_seg.data for sample in samples])
        inside = torch.zeros_like(target, dtype=torch.bool)
        for own, sample in zip(inside, samples, strict=True):
            height, width = sample.metainfo.get("img_shape", own.shape)[:2]
            own[:height, :width] = True
        counts = torch.bincount(target.flatten(), minlength=self.num_classes)
        counts = counts[: self.num_classes].float()
        if 2 * counts.sum() < inside.count_nonzero():
            return Scribbles(target, target != self.ignore_index, inside, counts)
        self._counts_and_areas.append(torch.stack([counts, counts]))
        return None

    def forward(self, logits: Tensor, images: Tensor, scribbles: Scribbles) -> dict[str, Tensor]:
        """
        Args:
            logits: [B, K, h, w]. One channel is the foreground's logit.
            images: [B, C, H, W], normalised.
            scribbles: What `find_scribbles` gave for them.
        """
        probabilities = class_probabilities(logits.contiguous())
        inside, labelled = scribbles.inside.unsqueeze(1), scribbles.labelled.unsqueeze(1)
        height, width = logits.shape[2:]
        colours, unlabelled, inside = (
            F.adaptive_avg_pool2d(x.float(), (height, width))
            for x in (images, inside & ~labelled, inside)
        )
        pixels_a_cell = images.shape[2:].numel() / (height * width)
        areas = _class_areas(probabilities * (unlabelled * pixels_a_cell), scribbles)
        self._counts_and_areas.append(torch.stack([scribbles.counts, areas.detach()]))
        weights = scribbles.counts**0.75  # As `BalancedLoss` weights each class's labels in all.
        area = (weights * areas.log1p()).sum() / weights.sum().clamp(min=1)
        smoothness = smoothness_loss(probabilities, colours, inside)
        return {
            "loss_area": self.area_weight * area,
            "loss_smoothness": self.smoothness_weight * smoothness,
        }

    def prior_shift(self) -> Tensor:
        """[K], to add to the logits after training: it undoes how densely each class was labelled.

        It is taken over the latest batches, and is 0 for whole masks.
        """
        counts, areas = torch.stack(list(self._counts_and_areas)).sum(0)
        overall = areas.sum().clamp(min=1) / counts.sum().clamp(min=1)
        return (areas / counts / overall).log().where(counts > 0, 0)


def _class_areas(predicted: Tensor, scribbles: Scribbles) -> Tensor:
    """Each class's labelled pixels plus those predicted in each cell, [B, K, h, w].

    Only cells near the class's own strokes get a gradient. Otherwise the head learns to drop every
    particle that was not scribbled on, and a long run loses the class.
    """
    images, rows, columns = scribbles.labelled.nonzero(as_tuple=True)
    labels = scribbles.target[images, rows, columns]
    (height, width), (full_height, full_width) = predicted.shape[2:], scribbles.target.shape[1:]
    strokes = torch.zeros_like(predicted)
    strokes[images, labels, rows * height // full_height, columns * width // full_width] = 1
    near = F.max_pool2d(strokes, 2 * _REACH + 1, 1, _REACH) > 0
    return scribbles.counts + predicted.where(near, predicted.detach()).sum((0, 2, 3))


def smoothness_loss(probabilities: Tensor, colours: Tensor, inside: Tensor) -> Tensor:
    """The chance that two neighbours of like colour get different classes.

    It is the Potts term of Tang et al., "On Regularized Losses for Weakly-supervised CNN
    Segmentation", ECCV 2018, over near neighbours only. Each image's own contrast says what is
    alike.

    Args:
        probabilities: [B, K, h, w].
        colours: [B, C, h, w].
        inside: [B, 1, h, w], 0 where an image was padded.
    """
    total = probabilities.new_zeros(())
    for offset in _NEIGHBOURS:
        counted = torch.mul(*_neighbours(inside, *offset))
        distances = torch.sub(*_neighbours(colours, *offset)).square().mean(1, keepdim=True)
        pairs = counted.sum((2, 3), keepdim=True).clamp(min=1e-6)
        contrast = (distances * counted).sum((2, 3), keepdim=True) / pairs
        likeness = counted * torch.exp(-distances / (contrast + 1e-4))
        agreement = torch.mul(*_neighbours(probabilities, *offset)).sum(1, keepdim=True)
        total = total + (likeness * (1 - agreement)).sum() / pairs.sum()
    return total / len(_NEIGHBOURS)


def _neighbours(maps: Tensor, down: int, across: int) -> tuple[Tensor, Tensor]:
    """Every cell that has a neighbour at this offset, and those neighbours."""
    height, width = maps.shape[2:]
    left, right = max(-across, 0), max(across, 0)
    return (
        maps[..., : height - down, left : width - right],
        maps[..., down:, right : width - left],
    )
