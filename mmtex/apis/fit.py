"""A classifier from a folder of images in minutes: a frozen backbone and a linear layer."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch

from mmtex.checkpoints.provenance import Provenance
from mmtex.config.datasets import build_dataset, set_groups
from mmtex.config.frozen import frozen_config
from mmtex.config.loading import CONFIG_SUFFIXES
from mmtex.datasets.custom.class_layouts import BY_FOLDERS
from mmtex.datasets.splits import grouped_folds, groups_in_each_class
from mmtex.datasets.wrappers import samples_of
from mmtex.devices import choose_device
from mmtex.engine.data_check import require_sound_data
from mmtex.errors import UserError
from mmtex.evaluation import linear_probe
from mmtex.evaluation.confusion import class_accuracies, confusion_matrix, most_confused
from mmtex.evaluation.statistics import Spread
from mmtex.inference.frozen import extract_features, frozen_model
from mmtex.outputs import require_writable

DEFAULT_BACKBONE = "convnext_tiny.fb_in22k"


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


def fit(
    folder: str | Path,
    out: str | Path,
    *,
    backbone: str = DEFAULT_BACKBONE,
    backbone_weights: str | Path | None = None,
    quick: bool = False,
    pooling: Literal["stages", "radam"] = "stages",
    groups: str | None = None,
    overwrite: bool = False,
    device: str | None = None,
) -> FitResult:
    """Fit a classifier on a frozen backbone, as ``mmtex fit`` does.

    Args:
        folder: Holds ``<class>/*``, or ``train/<class>/*`` and ``val/<class>/*``.
        out: The model file to write.
        backbone: A timm name.
        backbone_weights: A file or URL in place of that name's own weights.
        quick: Look at each image once, not at three scales.
        pooling: The average of each stage, or RADAM.
        groups: A regular expression whose capture groups, or else its match, name each object.
            Images of one object stay in one fold. By default, subfolders of classes are objects;
            ``none`` turns that off. Copies and shots of one scene always stay together.
        overwrite: Replace ``out`` if it exists.
        device: Such as ``cpu`` or ``cuda:1``. By default a GPU, if there is one.
    """
    out, chosen_device = Path(out).expanduser(), choose_device(device)
    if out.suffix in (".safetensors", *CONFIG_SUFFIXES):
        raise UserError(f"--out {out} would hold a torch checkpoint. End its name in .pth.")
    cfg = frozen_config(folder, backbone, quick, pooling)
    if groups is not None:
        set_groups(cfg, groups)
    subsets = {"train": (train := build_dataset(cfg, "train"))}
    if train.has_own_test:
        subsets["test"] = build_dataset(cfg, "test")
    else:  # Every image is used, so further training has none to validate on.
        cfg.val_cfg = cfg.val_dataloader = cfg.val_evaluator = None
    files = (sample["img_path"] for subset in subsets.values() for sample in samples_of(subset))
    require_writable(out, overwrite, chain([backbone_weights], files))
    report = require_sound_data(subsets, cfg)
    assert report is not None
    paths, labels = _samples(train)
    classes, grouping = list(train.CLASSES), train.find_groups()
    numbers = grouping.numbers
    folds = grouped_folds(train.all_samples, numbers, _fold_count(classes, labels, numbers))

    model = frozen_model(cfg, classes, out, backbone_weights, chosen_device)
    model.scaling = train.scaling
    features = extract_features(model, paths)
    widths = model.module.neck.layer.in_channels
    scores = linear_probe.held_out_scores(features, widths, labels, numbers, folds)
    linear = linear_probe.fit_linear(features, widths, labels, numbers, len(classes))
    gain = linear_probe.calibrating_gain(scores, labels)
    state = {name: torch.from_numpy(gain * x) for name, x in linear._asdict().items()}
    model.module.head.fc.load_state_dict(state)
    model.provenance = Provenance((report.contents["train"].as_training_set(),))
    model.save()

    test_accuracy = None
    if "test" in subsets:
        test_paths, truths = _samples(subsets["test"])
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
        "; ".join(note for note in report.reading if "<class>" not in note and note != BY_FOLDERS),
    )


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
