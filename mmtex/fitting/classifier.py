"""A classifier from a folder of images in minutes: a frozen backbone and a linear layer."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.config import Config
from scipy.special import softmax

from mmtex.checkpoints.held_out import HeldOut
from mmtex.checkpoints.provenance import Provenance
from mmtex.datasets.io.images import read_image
from mmtex.datasets.splits import grouped_folds, groups_in_each_class
from mmtex.datasets.wrappers import samples_of
from mmtex.errors import UserError
from mmtex.evaluation import linear_probe
from mmtex.evaluation.confusion import class_accuracies, confusion_matrix, most_confused
from mmtex.evaluation.familiarity import Familiarity
from mmtex.evaluation.statistics import Spread
from mmtex.fitting.frozen import CheckedData, frozen_model, save_fitted
from mmtex.inference.batching import classify, load_ahead
from mmtex.inference.mode import inferring
from mmtex.inference.stored_model import StoredModel
from mmtex.models.joined_backbones import JoinedBackbones
from mmtex.progress import progress


@dataclass(frozen=True)
class FitResult:
    """Scores are in percent, on images that were held out of both fitting and tuning.

    Attributes:
        model: The file that was written.
        classes: Their names.
        images: How many the model was fitted on.
        folds: How many folds the scores come from.
        grouping: The groups that the folds were dealt from, in words, if any has two images.
        accuracy: Its mean and deviation over the folds.
        class_accuracy: The mean over classes, which is the fairer one if they are unequal.
        confusions: The commonest mistakes, as truth, prediction and count.
        test_accuracy: On the folder's own ``val/`` or ``test/``, if it has one.
        caveat: How the folder was read, if not by its class folders, and what was left out.
        false_alarms: The share of images like these that ``predict`` may mark as unfamiliar.
        unlearnt: The classes of which no held-out image was recognised.
    """

    model: Path
    classes: list[str]
    images: int
    folds: int
    grouping: str
    accuracy: Spread
    class_accuracy: float
    confusions: list[tuple[str, str, int]]
    test_accuracy: float | None
    caveat: str
    false_alarms: float | None
    unlearnt: list[str]


def fit_classifier(
    cfg: Config,
    data: CheckedData,
    out: Path,
    backbone_weights: str | Path | None,
    device: torch.device,
) -> FitResult:
    train = data.train
    paths, labels = _samples(train)
    classes, grouping = list(train.CLASSES), train.find_groups()
    numbers = grouping.numbers
    folds = grouped_folds(train.all_samples, numbers, _fold_count(classes, labels, numbers))

    model = frozen_model(cfg, classes, out, backbone_weights, device)
    model.scaling = train.scaling
    features, stages = extract_features(model, paths), stages_of(model)
    scores = linear_probe.held_out_scores(features, stages, labels, numbers, folds)
    linear = linear_probe.fit_linear(features, stages, labels, numbers, len(classes))
    gain = linear_probe.calibrating_gain(scores, labels)
    state = {name: torch.from_numpy(gain * x) for name, x in linear._asdict().items()}
    model.module.head.fc.load_state_dict(state)
    model.provenance = Provenance((data.training_set,))
    model.familiarity = Familiarity.of(features[:, -stages[-1][-1] :], numbers)
    if data.test is None:
        method = "training images, each predicted by a model that was fitted without its fold"
        probabilities = softmax(gain * scores, 1).astype(np.float32)
        everything = list(range(len(paths)))
        model.held_out = HeldOut(
            "train", data.digests["train"], everything, numbers.tolist(), method, probabilities
        )
    save_fitted(model)

    test_accuracy = None
    if data.test is not None:
        test_paths, truths = _samples(data.test)
        guesses = linear(extract_features(model, test_paths)).argmax(1)
        test_accuracy = 100 * float(np.mean(guesses == truths))
    right = scores.argmax(1) == labels
    confusion = confusion_matrix(labels, scores.argmax(1), len(classes))
    return FitResult(
        out,
        classes,
        len(paths),
        len(np.unique(folds)),
        str(grouping),
        Spread.of([100 * float(right[folds == fold].mean()) for fold in np.unique(folds)]),
        float(class_accuracies(confusion).mean()),
        [(classes[a], classes[b], count) for a, b, count in most_confused(confusion, 5)],
        test_accuracy,
        data.caveat,
        None if model.familiarity is None else model.familiarity.false_alarms,
        [name for name, x in zip(classes, class_accuracies(confusion), strict=True) if x == 0],
    )


def extract_features(model: StoredModel, paths: Sequence[str]) -> np.ndarray:
    """What the classifier sees of each image, computed in bfloat16 where that is faster."""
    loading = load_ahead(lambda path: model.prepare(read_image(path, model.scaling)), paths)
    features = []
    with progress("Extracting features", len(paths)) as advance, inferring(model.module, True):
        for _, output in classify(model.module, ((x, sample.result()) for x, sample in loading)):
            features.append(output.features)
            advance()
    return np.array(features)


def stages_of(model: StoredModel) -> list[list[int]]:
    """For each backbone, the number of features from each of its stages."""
    widths = list(model.module.neck.layer.in_channels)
    if isinstance(model.module.backbone, JoinedBackbones):
        return [widths[:-1], widths[-1:]]  # The second gives one map.
    return [widths]


def _samples(dataset: Any) -> tuple[list[str], np.ndarray]:
    rows = samples_of(dataset)
    return [row["img_path"] for row in rows], np.array([row["gt_label"] for row in rows])


def _fold_count(classes: Sequence[str], labels: np.ndarray, groups: np.ndarray) -> int:
    found = groups_in_each_class(labels.tolist(), groups.tolist())
    counts = [found.get(label, 0) for label in range(len(classes))]
    if min(counts) < 2:
        raise UserError(
            f"The class {classes[int(np.argmin(counts))]!r} has {min(counts)} different images or "
            "groups, and needs two so that one can be held out. Add images, or remove its folder. "
            "If alike images do show different objects, pass --groups identical."
        )
    return min(10, max(min(counts), 5), max(counts))
