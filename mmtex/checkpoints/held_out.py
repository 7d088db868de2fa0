"""The predictions that a fitted model keeps of images that it, or its stand-in, had not seen."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from PIL import Image


@dataclass(frozen=True)
class HeldOut:
    """It holds none of the images, so a model can be handed on without its data.

    Attributes:
        subset: The images' side of their folder: ``train`` or ``test``.
        digest: Of that subset's images and labels, in their order.
        images: Their places in it.
        groups: Each one's group. Images of one group are not independent.
        method: What predicted them, in words.
        probabilities: A classifier's, [images, classes].
        masks: A segmenter's.
    """

    subset: str
    digest: str
    images: list[int]
    groups: list[int]
    method: str
    probabilities: np.ndarray | None = None
    masks: Sequence[np.ndarray] = ()

    def to_record(self) -> dict[str, Any]:
        """As tensors and plain values, which ``torch.load(weights_only=True)`` accepts."""
        probabilities = None if self.probabilities is None else torch.tensor(self.probabilities)
        return vars(self) | {"probabilities": probabilities, "masks": list(map(_png, self.masks))}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "HeldOut":
        probabilities = record["probabilities"]
        decoded: dict[str, Any] = {
            "probabilities": None if probabilities is None else probabilities.numpy(),
            "masks": [np.array(Image.open(io.BytesIO(x.numpy()))) for x in record["masks"]],
        }
        return cls(**record | decoded)


def _png(mask: np.ndarray) -> torch.Tensor:
    file = io.BytesIO()
    Image.fromarray(mask).save(file, "PNG")
    return torch.frombuffer(bytearray(file.getvalue()), dtype=torch.uint8)
