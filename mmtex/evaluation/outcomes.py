"""Running a model over test images, and keeping what a report needs of each."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmengine.dataset import pseudo_collate
from torch import Tensor, nn

from mmtex.evaluation.confusion import class_scores, confusion_matrix
from mmtex.progress import progress_bars

BATCH = 16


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

    def sample(self, image: int) -> dict[str, Any]:
        return self._dataset[self._indices[image]]

    @torch.no_grad()
    def predict(self, *samples: dict[str, Any]) -> list[Any]:
        return self.model.test_step(pseudo_collate(samples))

    @property
    def class_scores(self) -> np.ndarray:
        return class_scores(self.confusion, overlap=self.CLASS_SCORE == "IoU")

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
        features: list[Tensor] = []
        truths, rows = [], []
        last = [x for x in model.head.modules() if isinstance(x, nn.Linear)][-1]
        hook = last.register_forward_pre_hook(lambda _, x: features.append(_narrowed(x[0]).cpu()))
        with hook, progress_bars() as bars:
            for start in bars.track(range(0, len(indices), BATCH), description="Testing"):
                samples = [self.sample(n) for n in range(start, min(start + BATCH, len(indices)))]
                alike = len({x["inputs"].shape for x in samples}) == 1
                for batch in [samples] if alike else [[x] for x in samples]:
                    for output in self.predict(*batch):
                        truths.append(int(output.gt_label))
                        rows.append(output.pred_score.float().cpu().numpy())
        self.truths, self.probabilities = np.array(truths), np.stack(rows)
        self.guesses, self.features = self.probabilities.argmax(1), torch.cat(features).numpy()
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
            for image in bars.track(range(len(indices)), description="Testing"):
                own = confusion_matrix(*self.masks(image), classes)
                self.confusion += own
                self.errors[image] = (own.sum() - own.trace()) / max(own.sum(), 1)
                self.witnesses[own > most], most = image, np.maximum(own, most)

    def masks(self, image: int) -> tuple[np.ndarray, np.ndarray]:
        """The truth and the prediction."""
        (output,) = self.predict(self.sample(image))
        truth, guess = (x.data[0].int().cpu() for x in (output.gt_sem_seg, output.pred_sem_seg))
        return truth.numpy(), guess.numpy()

    def scores(self) -> dict[str, float]:
        return {"mIoU": np.nanmean(self.class_scores), "pixel accuracy": self.accuracy}


def _narrowed(features: Tensor) -> Tensor:
    """An even sample of the columns, since bilinear pooling has millions."""
    return features[:, :: -(-features.shape[1] // 4096)].float()
