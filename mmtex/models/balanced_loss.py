"""A segmenter's loss in which rare classes count."""

from typing import Any

import torch
from torch import Tensor, nn

_TINY = 1e-30  # Keeps the logarithm finite. It matters only for a logit that is 60 behind.


def class_probabilities(logits: Tensor) -> Tensor:
    """[B, K, ...] in float32. One channel is the foreground's logit, and gives two classes."""
    if logits.shape[1] == 1:
        logits = torch.cat([torch.zeros_like(logits), logits], 1)
    return logits.float().softmax(1)


class BalancedLoss(nn.Module):
    """Cross-entropy that weights rare classes up, plus the mean of each class's Dice loss.

    Both are taken over the batch's labelled pixels, so it needs no pass over the data and serves
    scribbles too. mmseg's ``DiceLoss`` pools the classes, and counts unlabelled pixels as errors.

    Args:
        power: A class's weight is its share of the batch's pixels to minus this power.
        dice_weight: That of the Dice loss beside the cross-entropy.
        loss_weight: That of the sum.
    """

    loss_name = "loss_balanced"

    def __init__(
        self, power: float = 0.25, dice_weight: float = 1.0, loss_weight: float = 1.0
    ) -> None:
        super().__init__()
        self.power, self.dice_weight, self.loss_weight = power, dice_weight, loss_weight

    def forward(
        self,
        logits: Tensor,
        target: Tensor,
        weight: Tensor | None = None,
        ignore_index: int = 255,
        **_: Any,
    ) -> Tensor:
        """
        Args:
            logits: [B, K, H, W]. One channel is the foreground's logit.
            target: [B, H, W].
            weight: Each pixel's, from a pixel sampler.
            ignore_index: The label of pixels that are not scored.
        """
        scored = target != ignore_index
        labels = target.where(scored, 0).flatten(1).unsqueeze(1)
        counted = (scored.float() if weight is None else scored * weight).flatten(1).unsqueeze(1)
        with torch.autocast(logits.device.type, enabled=False):
            probabilities = class_probabilities(logits.flatten(2))
            predicted_areas = (probabilities @ counted.mT).sum((0, 2))
        of_truth = probabilities.gather(1, labels)
        # Summed by class in one pass: the pixels, their probabilities and their log-probabilities.
        terms = torch.cat([torch.ones_like(counted), of_truth, (of_truth + _TINY).log()], 1)
        sums = terms.new_zeros(len(terms), 3, probabilities.shape[1])
        sums = sums.scatter_add(2, labels.expand_as(terms), terms * counted).sum(0)
        areas, overlaps, log_likelihoods = sums[0].detach(), sums[1], sums[2]

        class_weights = areas.clamp(min=1) ** -self.power
        total_weight = (class_weights * areas).sum().clamp(min=1e-6)
        cross_entropy = -(class_weights * log_likelihoods).sum() / total_weight
        dice, present = 2 * overlaps / (predicted_areas + areas).clamp(min=1e-6), areas > 0
        dice_loss = ((1 - dice) * present).sum() / present.sum().clamp(min=1)
        return self.loss_weight * (cross_entropy + self.dice_weight * dice_loss)
