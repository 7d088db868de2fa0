"""A linear classifier on fixed features, and an honest estimate of its accuracy."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.linear_model import RidgeCV
from sklearn.utils.class_weight import compute_sample_weight

from mmtex.datasets.splits import fold_count, grouped_folds

PENALTIES = np.logspace(-2, 1, 7)  # For features whose variances sum to 1.
# The share of each of the last four stages: objects need the last alone, fine textures all.
MIXES = ((0, 0, 0, 1), (0, 0, 1, 1), (1, 1, 2, 2))

Stages = Sequence[Sequence[int]]


class Linear(NamedTuple):
    weight: np.ndarray  # [classes, features]
    bias: np.ndarray

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return features @ self.weight.T + self.bias


def fit_linear(
    features: np.ndarray,
    stages: Stages,
    labels: np.ndarray,
    groups: np.ndarray,
    classes: int,
) -> Linear:
    """Ridge regression onto the classes, each weighted alike.

    Its penalty and its mix of stages are those with the least error on left-out samples.

    Args:
        features: [samples, features].
        stages: For each backbone, the number of features from each of its stages.
        labels: From 0.
        groups: Samples with one number here are left out together.
        classes: How many there are.
    """
    widths = [width for own in stages for width in own]
    mean, spread = features.mean(0), features.std(0)
    stage = np.repeat(np.arange(len(widths)), widths)

    def by_stage(values: np.ndarray) -> np.ndarray:
        return np.bincount(stage, values)[stage] + 1e-12

    # Halfway to unit variance: a few samples say little about each feature's own.
    scale = 1 / (spread + by_stage(spread) / np.asarray(widths)[stage])
    scale /= np.sqrt(by_stage((spread * scale) ** 2))
    weights, targets = compute_sample_weight("balanced", labels), np.eye(classes)[labels]
    leaving_out = _leaving_out(labels, groups)
    best, least = None, np.inf
    for mix in _mixes(stages):
        gains = scale * np.sqrt(np.array(mix) / sum(mix))[stage]
        used = gains > 0
        inputs = ((features - mean) * gains)[:, used].astype(np.float64)
        ridge = RidgeCV(PENALTIES, **leaving_out).fit(inputs, targets, weights)
        if best is None or -ridge.best_score_ < least:
            weight = np.zeros((classes, len(gains)))
            weight[:, used] = ridge.coef_ * gains[used]
            best, least = Linear(weight, ridge.intercept_ - weight @ mean), -ridge.best_score_
    assert best is not None
    return best


def held_out_scores(
    features: np.ndarray,
    stages: Stages,
    labels: np.ndarray,
    groups: np.ndarray,
    folds: np.ndarray,
) -> np.ndarray:
    """Each sample's scores from a classifier that was fitted, and tuned, without its fold."""
    scores = np.empty((len(labels), labels.max() + 1))
    for fold in np.unique(folds):
        rest = folds != fold
        classifier = fit_linear(features[rest], stages, labels[rest], groups[rest], scores.shape[1])
        scores[~rest] = classifier(features[~rest])
    return scores


def calibrating_gain(scores: np.ndarray, labels: np.ndarray) -> float:
    """What makes the softmax of held-out scores a probability, for equally common classes.

    As in Platt's scaling the targets are softened, so a few perfect answers claim no certainty.
    """
    count, classes = scores.shape
    doubt = 1 / (count + 2)
    targets = np.where(np.eye(classes, dtype=bool)[labels], 1 - doubt, doubt / (classes - 1))
    targets *= compute_sample_weight("balanced", labels)[:, None]

    def loss(log_gain: float) -> float:
        return -(targets * log_softmax(scores * np.exp(log_gain), 1)).sum()

    return float(np.exp(minimize_scalar(loss, bounds=(-5, 7), method="bounded").x))


def _mixes(stages: Stages) -> list[tuple[float, ...]]:
    """The shares of the stages to try. Each backbone gets as much as the other."""
    mixes = []
    for mix in MIXES:
        own = [(0,) * (len(widths) - 4) + mix[-len(widths) :] for widths in stages]
        mixes.append(tuple(share / sum(shares) for shares in own for share in shares))
    return list(dict.fromkeys(mixes))


def _leaving_out(labels: np.ndarray, groups: np.ndarray) -> dict[str, object]:
    """One sample at a time has a closed form. With few copies that is near enough to groups."""
    distinct = len(np.unique(groups))
    count = fold_count(labels.tolist(), groups.tolist(), 3)
    if distinct > 0.9 * len(groups) or count < 2:
        return {}
    samples = [(str(group), label) for group, label in zip(groups, labels.tolist(), strict=True)]
    folds = grouped_folds(samples, groups.tolist(), count)
    splits = [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]
    return {"cv": splits, "scoring": "neg_mean_squared_error"}
