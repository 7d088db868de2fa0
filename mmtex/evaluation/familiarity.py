"""Telling images that are unlike any that a model was fitted on."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

USUAL_FALSE_ALARMS = 0.01
MOST_REFERENCES = 2000
# With few groups the threshold is the largest of a few distances, which another often exceeds.
FEW_GROUPS, MARGIN = 20, 1.5


@dataclass(frozen=True)
class Familiarity:
    """An image is unfamiliar if its features are far from those of every training image.

    The threshold is conformal: a quantile of how far each group of training images lies from the
    other groups. So its rate of false alarms holds for new groups that are drawn as those were.

    Attributes:
        references: The training images' features, at unit length.
        threshold: A cosine distance.
        false_alarms: The share of images like the training ones that lie beyond it, at most.
    """

    references: np.ndarray
    threshold: float
    false_alarms: float

    @classmethod
    def of(cls, features: np.ndarray, groups: np.ndarray) -> "Familiarity | None":
        """None if there are under three groups, which say nothing of how much images vary."""
        kept = np.random.default_rng(0).permutation(len(features))[:MOST_REFERENCES]
        references, groups = _unit(features[kept]), groups[kept]
        _, one_of_each = np.unique(groups, return_index=True)
        if (count := len(one_of_each)) < 3:
            return None
        distances = 1 - references[one_of_each] @ references.T
        distances[groups[one_of_each, None] == groups] = np.inf
        beyond = max(math.floor(USUAL_FALSE_ALARMS * (count + 1)), 1)
        threshold = np.sort(distances.min(1))[-beyond] * (MARGIN if count < FEW_GROUPS else 1)
        return cls(references, float(threshold), beyond / (count + 1))

    def is_unfamiliar(self, features: np.ndarray) -> bool:
        """Only the last features are compared, as many as the references have: the deepest."""
        deepest = _unit(features[-self.references.shape[1] :])
        return bool(1 - (self.references @ deepest).max() > self.threshold + 1e-3)  # Rounding.

    def to_record(self) -> dict[str, Any]:
        return vars(self) | {"references": torch.tensor(self.references).half()}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Familiarity":
        return cls(**record | {"references": record["references"].float().numpy()})


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)
