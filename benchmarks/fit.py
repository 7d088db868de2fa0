"""`mmtex fit` against RADAM on `convnext_tiny.fb_in22k`, on the same folds"""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from sklearn.svm import SVC

from benchmarks.real_data import data_folder
from benchmarks.tables import Ratio, Row
from mmtex.config.frozen import CONVNEXT, classifier_config
from mmtex.datasets.labelled_images import list_class_folders
from mmtex.datasets.splits import Sample, stratified_folds
from mmtex.evaluation.linear_probe import Stages, fit_linear
from mmtex.fitting.classifier import extract_features, stages_of
from mmtex.fitting.frozen import frozen_model

# Training features and labels, and the features to label -> their labels.
Classifier = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
# The backbone and pooling, the least speed-up over RADAM, and the largest share of its errors.
METHODS = {
    "RADAM": (CONVNEXT, "radam", None, None),
    "default": (None, "stages", 1, 0.67),
    "`--quick`": (CONVNEXT, "stages", None, None),
}


def svm(features: np.ndarray, labels: np.ndarray, others: np.ndarray) -> np.ndarray:
    return SVC(kernel="linear").fit(features, labels).predict(others)


def ridge(stages: Stages, x: np.ndarray, labels: np.ndarray, others: np.ndarray) -> np.ndarray:
    return fit_linear(x, stages, labels, np.arange(len(x)), labels.max() + 1)(others).argmax(1)


def error_rate(classify: Classifier, x: np.ndarray, y: np.ndarray, given: np.ndarray) -> float:
    """In percent, on the samples outside each row of ``given``."""
    return 100 * np.mean([np.mean(classify(x[on], y[on], x[~on]) != y[~on]) for on in given])


def ten_folds(samples: Sequence[Sample]) -> np.ndarray:
    return np.array(stratified_folds(samples, 10, 0)) != np.c_[:10]


def by_scale(samples: Sequence[Sample]) -> np.ndarray:
    """KTH-TIPS shows each material from nine distances. Each row trains on three neighbours."""
    scales = np.array([int(re.findall(r"scale_(\d)", name)[0]) for name, _ in samples])
    return (scales - 1) // 3 == np.c_[:3]


def rows(device: torch.device) -> Iterator[Row]:
    sets = {
        "FMD, ten folds": (data_folder("FMD") / "image", ten_folds),
        "KTH-TIPS, across scales": (data_folder("KTH_TIPS"), by_scale),
    }
    for title, (root, deal) in sets.items():
        if root.is_dir():
            yield from ({"Data": title} | row for row in _compare(root, deal, device))
        else:
            yield {"Not measured": f"there is no {root}"}


def _compare(
    root: Path, deal: Callable[[Sequence[Sample]], np.ndarray], device: torch.device
) -> Iterator[Row]:
    classes, samples, _ = list_class_folders(root.parent, root.name)
    paths, labels = [str(root.parent / x) for x, _ in samples], np.array([x for _, x in samples])
    measured = []
    for name, (backbone, pooling, faster, share) in METHODS.items():
        cfg = classifier_config(root, backbone, "quick" in name, pooling)
        model = frozen_model(cfg, list(classes), Path(), device=device)
        # Both get the same precision and decoding. RADAM keeps its paper's linear SVM.
        classify = svm if name == "RADAM" else partial(ridge, stages_of(model))
        start = time.perf_counter()
        errors = error_rate(classify, extract_features(model, paths), labels, deal(samples))
        measured.append((errors, speed := len(paths) / (time.perf_counter() - start)))
        yield {
            "Method": name,
            "Accuracy": f"{100 - errors:.1f}",
            "Share of RADAM's errors": Ratio(errors / measured[0][0], at_most=share),
            "Images a second": f"{speed:.1f}",
            "Times faster": Ratio(speed / measured[0][1], at_least=faster),
        }
