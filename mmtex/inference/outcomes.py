"""Running a model over test images, and keeping what a report needs of each."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmengine.dataset import pseudo_collate

from mmtex.datasets.io.images import read_image
from mmtex.datasets.io.scaling import Scaling
from mmtex.evaluation.confusion import class_accuracies, class_ious, confusion_matrix
from mmtex.inference.batching import classify, load_ahead
from mmtex.progress import progress_bars


class Outcomes:
    """What a model made of some samples of a data set, through its own test pipeline.

    Attributes:
        paths: Each image's file.
        confusion: Of images for a classifier, and of pixels for a segmenter.
    """

    SCORE: str
    CLASS_SCORE: str
    confusion: np.ndarray

    def __init__(self, model: Any, dataset: Any, indices: Sequence[int]) -> None:
        self.model, self._dataset, self._indices = model, dataset, indices
        self.paths: list[str] = [dataset.get_data_info(index)["img_path"] for index in indices]

    def picture(self, image: int) -> np.ndarray:
        """The whole image, as RGB."""
        scaling = Scaling(**self._dataset.metainfo.get("image_scaling", {}))
        return read_image(self.paths[image], scaling)

    def sample(self, image: int) -> dict[str, Any]:
        return self._dataset[self._indices[image]]

    @torch.no_grad()
    def predict(self, *samples: dict[str, Any]) -> list[Any]:
        return self.model.test_step(pseudo_collate(samples))

    @property
    def class_scores(self) -> np.ndarray:
        return (class_ious if self.CLASS_SCORE == "IoU" else class_accuracies)(self.confusion)

    @property
    def accuracy(self) -> float:
        return 100 * self.confusion.trace() / self.confusion.sum()

    def scores(self) -> dict[str, float]:
        raise NotImplementedError


class ClassifierOutcomes(Outcomes):
    """
    Attributes:
        truths: Each image's label.
        probabilities: [images, classes].
        guesses: The most likely of those.
        features: What the head's last linear layer was given.
    """

    SCORE, CLASS_SCORE = "accuracy/top1", "accuracy"

    def __init__(self, model: Any, dataset: Any, indices: Sequence[int], classes: int) -> None:
        super().__init__(model, dataset, indices)
        truths, probabilities, features = [], [], []
        samples = (x.result() for _, x in load_ahead(self.sample, range(len(indices))))
        outputs = classify(model, ((int(x["data_samples"].gt_label), x) for x in samples))
        with progress_bars() as bars:
            for truth, output in bars.track(outputs, len(indices), description="Testing"):
                truths.append(truth)
                probabilities.append(output.probabilities)
                vector = output.probabilities if output.features is None else output.features
                # An even sample of the columns, since bilinear pooling has millions.
                features.append(vector[:: math.ceil(len(vector) / 4096)].copy())
        self.truths, self.probabilities = np.array(truths), np.stack(probabilities)
        self.guesses, self.features = self.probabilities.argmax(1), np.stack(features)
        self.confusion = confusion_matrix(self.truths, self.guesses, classes)

    def scores(self) -> dict[str, float]:
        return {"accuracy": self.accuracy, "mean class accuracy": np.nanmean(self.class_scores)}


class SegmenterOutcomes(Outcomes):
    """
    Attributes:
        errors: The share of each image's scored pixels that are wrong.
        witnesses: For each cell of the confusion matrix, the image that adds most to it.
    """

    SCORE, CLASS_SCORE = "mIoU", "IoU"

    def __init__(self, model: Any, dataset: Any, indices: Sequence[int], classes: int) -> None:
        super().__init__(model, dataset, indices)
        self.confusion, self.witnesses, most = np.zeros((3, classes, classes), np.int64)
        self.errors = np.zeros(len(indices))
        with progress_bars() as bars:
            loading = load_ahead(self.sample, range(len(indices)), ahead=4)
            for image, sample in bars.track(loading, len(indices), description="Testing"):
                own = confusion_matrix(*self._masks_of(sample.result()), classes)
                self.confusion += own
                self.errors[image] = (own.sum() - own.trace()) / max(own.sum(), 1)
                self.witnesses[own > most], most = image, np.maximum(own, most)

    def masks(self, image: int) -> tuple[np.ndarray, np.ndarray]:
        """The truth and the prediction."""
        return self._masks_of(self.sample(image))

    def _masks_of(self, sample: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
        (output,) = self.predict(sample)
        truth, guess = (x.data[0].int().cpu() for x in (output.gt_sem_seg, output.pred_sem_seg))
        return truth.numpy(), guess.numpy()

    def scores(self) -> dict[str, float]:
        return {"mIoU": np.nanmean(self.class_scores), "pixel accuracy": self.accuracy}
