"""Running a model over test images, and keeping what a report needs of each."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.dataset import pseudo_collate
from scipy.stats import binomtest

from mmtex.checkpoints.held_out import HeldOut
from mmtex.datasets.io.images import read_image
from mmtex.datasets.io.scaling import Scaling
from mmtex.datasets.wrappers import data_roots
from mmtex.evaluation.confusion import class_accuracies, confusion_matrix, most_confused
from mmtex.evaluation.mask_scores import MaskScores, areas_in, region_counts
from mmtex.inference.batching import classify, load_ahead
from mmtex.progress import progress_bars
from mmtex.wording import counted, never_recognised


class Outcomes:
    """What a model made of some samples of a data set, through its own test pipeline.

    With ``held_out``, its stored predictions are taken in place of the model's.

    Attributes:
        paths: Each image's file.
        names: The same below the data set's folder, for a page that may be handed on.
        confusion: Of images for a classifier, and of pixels for a segmenter.
    """

    SCORE: str
    CLASS_SCORE: str
    confusion: np.ndarray

    def __init__(
        self, model: Any, dataset: Any, indices: Sequence[int], held_out: HeldOut | None
    ) -> None:
        self.model, self._dataset, self._indices = model, dataset, indices
        self.held_out = held_out
        self._stored_rows = {x: row for row, x in enumerate(held_out.images if held_out else ())}
        self.paths: list[str] = [dataset.get_data_info(index)["img_path"] for index in indices]
        folders = data_roots(dataset) or [str(Path(path).parent) for path in self.paths]
        root = os.path.commonpath([Path(folder).absolute() for folder in folders])
        self.names = [os.path.relpath(path, root) for path in self.paths]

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
        raise NotImplementedError

    @property
    def accuracy(self) -> float:
        return 100 * self.confusion.trace() / self.confusion.sum()

    def scores(self) -> dict[str, float]:
        raise NotImplementedError

    def verdict(self) -> list[str]:
        """How good the model is and where it fails, in sentences."""
        raise NotImplementedError


class ClassifierOutcomes(Outcomes):
    """
    Attributes:
        truths: Each image's label.
        probabilities: [images, classes].
        guesses: The most likely of those.
        features: What the head's last linear layer was given. Stored predictions have none.
    """

    SCORE, CLASS_SCORE = "accuracy/top1", "accuracy"

    def __init__(
        self,
        model: Any,
        dataset: Any,
        indices: Sequence[int],
        classes: Sequence[str],
        held_out: HeldOut | None = None,
    ) -> None:
        super().__init__(model, dataset, indices, held_out)
        self.classes, self.features = classes, None
        self.truths = np.array([int(dataset.get_data_info(x)["gt_label"]) for x in indices])
        if held_out is not None and held_out.probabilities is not None:
            self.probabilities = held_out.probabilities[[self._stored_rows[x] for x in indices]]
        else:
            self.probabilities, self.features = self._classify()
        self.guesses = self.probabilities.argmax(1)
        self.confusion = confusion_matrix(self.truths, self.guesses, len(classes))

    @property
    def class_scores(self) -> np.ndarray:
        return class_accuracies(self.confusion)

    def scores(self) -> dict[str, float]:
        return {"accuracy": self.accuracy, "mean class accuracy": np.nanmean(self.class_scores)}

    def verdict(self) -> list[str]:
        sentences, count = [], len(self.truths)
        if missed := [self.classes[x] for x in np.flatnonzero(self.class_scores == 0).tolist()]:
            sentences.append(never_recognised(missed))
        low, high = binomtest(int(self.confusion.trace()), count).proportion_ci()
        sentences.append(
            f"Accuracy is {self.accuracy:.1f}% on {counted(count, 'held-out image')} (95% interval "
            f"{100 * low:.0f} to {100 * high:.0f}, if the images are independent)."
        )
        for truth, guess, times in most_confused(self.confusion, 1):
            sentences.append(
                f"The commonest mistake is to take {self.classes[truth]} for "
                f"{self.classes[guess]}, in {counted(times, 'image')}."
            )
        return sentences

    def _classify(self) -> tuple[np.ndarray, np.ndarray]:
        probabilities, features, count = [], [], len(self.paths)
        samples = ((image, x.result()) for image, x in load_ahead(self.sample, range(count)))
        with progress_bars() as bars:
            for _, output in bars.track(
                classify(self.model, samples), count, description="Testing"
            ):
                probabilities.append(output.probabilities)
                vector = output.probabilities if output.features is None else output.features
                # An even sample of the columns, since bilinear pooling has millions.
                features.append(vector[:: math.ceil(len(vector) / 4096)].copy())
        return np.stack(probabilities), np.stack(features)


class SegmenterOutcomes(Outcomes):
    """
    Attributes:
        errors: The share of each image's scored pixels that are wrong.
        witnesses: For each cell of the confusion matrix, the image that adds most to it.
        mask_scores: IoUs, areas and counts of regions.
    """

    SCORE, CLASS_SCORE = "mIoU", "IoU"

    def __init__(
        self,
        model: Any,
        dataset: Any,
        indices: Sequence[int],
        classes: Sequence[str],
        speck_limits: Sequence[int],
        held_out: HeldOut | None = None,
    ) -> None:
        super().__init__(model, dataset, indices, held_out)
        count, areas, regions, pixels = len(classes), [], [], 0
        self.confusion, self.witnesses, most = np.zeros((3, count, count), np.int64)
        self.errors = np.zeros(len(indices))
        with progress_bars() as bars:
            loading = load_ahead(self.sample, range(len(indices)), ahead=4)
            for image, sample in bars.track(loading, len(indices), description="Testing"):
                truth, prediction = self._masks_of(image, sample.result())
                own = confusion_matrix(truth, prediction, count)
                pixels += truth.size
                self.confusion += own
                self.errors[image] = (own.sum() - own.trace()) / max(own.sum(), 1)
                self.witnesses[own > most], most = image, np.maximum(own, most)
                areas.append(areas_in(own))
                regions.append(region_counts(truth, prediction, speck_limits))
        self.mask_scores = MaskScores(
            classes, np.stack(areas), np.stack(regions), self._groups(), pixels
        )

    def masks(self, image: int) -> tuple[np.ndarray, np.ndarray]:
        """The truth and the prediction."""
        return self._masks_of(image, self.sample(image))

    @property
    def class_scores(self) -> np.ndarray:
        return self.mask_scores.ious

    def verdict(self) -> list[str]:
        return self.mask_scores.verdict()

    def _masks_of(self, image: int, sample: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
        truth = sample["data_samples"].gt_sem_seg.data[0].int().numpy()
        if self.held_out is not None:
            return truth, self.held_out.masks[self._stored_rows[self._indices[image]]]
        (output,) = self.predict(sample)
        return truth, output.pred_sem_seg.data[0].int().cpu().numpy()

    def _groups(self) -> np.ndarray:
        if self.held_out is not None:
            return np.array([self.held_out.groups[self._stored_rows[x]] for x in self._indices])
        if hasattr(self._dataset, "find_groups"):
            return self._dataset.find_groups().numbers[self._indices]
        return np.arange(len(self._indices))

    def scores(self) -> dict[str, float]:
        return {"mIoU": np.nanmean(self.class_scores), "pixel accuracy": self.accuracy}
