"""`mmtex fit` against RADAM, on `convnext_tiny.fb_in22k` and the same folds of FMD"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from sklearn.svm import SVC

from benchmarks.real_data import data_folder
from benchmarks.tables import Ratio, Row
from mmtex.apis.fit import DEFAULT_BACKBONE
from mmtex.config.frozen import frozen_config
from mmtex.datasets.labelled_images import list_class_folders
from mmtex.datasets.splits import stratified_folds
from mmtex.evaluation.linear_probe import fit_linear
from mmtex.inference.frozen import extract_features, frozen_model

# Training features and labels, and the features to label -> their labels.
Classifier = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
# The least speed-up over RADAM, and the largest share of its errors.
TARGETS = {"RADAM": (None, None), "default": (2, 0.75), "`--quick`": (8, 1)}


def svm(features: np.ndarray, labels: np.ndarray, others: np.ndarray) -> np.ndarray:
    return SVC(kernel="linear").fit(features, labels).predict(others)


def ridge(widths: list[int], x: np.ndarray, labels: np.ndarray, others: np.ndarray) -> np.ndarray:
    return fit_linear(x, widths, labels, np.arange(len(x)), labels.max() + 1)(others).argmax(1)


def error_rate(classify: Classifier, x: np.ndarray, y: np.ndarray, given: np.ndarray) -> float:
    """In percent, on the samples outside each row of ``given``."""
    return 100 * np.mean([np.mean(classify(x[on], y[on], x[~on]) != y[~on]) for on in given])


def rows(device: torch.device) -> Iterator[Row]:
    root = data_folder("FMD") / "image"
    if not root.is_dir():
        yield {"Not measured": f"FMD is not in {root}"}
        return
    classes, samples, _ = list_class_folders(root.parent, "image")
    paths, labels = [str(root.parent / x) for x, _ in samples], np.array([x for _, x in samples])
    folds = np.array(stratified_folds(samples, 10, 0))
    ten_fold, twenty_a_class = folds != np.c_[:10], folds // 2 == np.c_[:5]

    measured = []
    for name, (faster, share) in TARGETS.items():
        is_rival = name == "RADAM"
        pooling = "radam" if is_rival else "stages"
        cfg = frozen_config(root, DEFAULT_BACKBONE, "quick" in name, pooling)
        model = frozen_model(cfg, list(classes), Path())
        # Both get the same precision and decoding. RADAM keeps its paper's linear SVM.
        classify = svm if is_rival else partial(ridge, model.module.neck.layer.in_channels)
        start = time.perf_counter()
        features = extract_features(model, paths)
        errors = error_rate(classify, features, labels, ten_fold)
        measured.append((errors, speed := len(paths) / (time.perf_counter() - start)))
        few = error_rate(classify, features, labels, twenty_a_class)
        yield {
            "Method": name,
            "Ten-fold accuracy": f"{100 - errors:.1f}",
            "Share of RADAM's errors": Ratio(errors / measured[0][0], at_most=share),
            "With 20 images a class": f"{100 - few:.1f}",
            "Images a second": f"{speed:.1f}",
            "Times faster": Ratio(speed / measured[0][1], at_least=faster),
        }
