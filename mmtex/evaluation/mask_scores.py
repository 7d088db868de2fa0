"""How good predicted masks are, and how sure that is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mmtex.datasets.io.masks import SCRIBBLED_SHARE
from mmtex.datasets.specks import region_sizes
from mmtex.evaluation.confusion import confusion_matrix
from mmtex.evaluation.statistics import student_reach
from mmtex.wording import counted, some_of

LEARNT_IOU = 10  # In percent. A class below it was not learnt.
FEWEST_GROUPS = 4  # Fewer give no interval worth stating.


def class_areas(truth: np.ndarray, prediction: np.ndarray, classes: int) -> np.ndarray:
    """[3, classes]: of one image's labelled pixels, those that are right, true and predicted."""
    return areas_in(confusion_matrix(truth, prediction, classes))


def areas_in(confusion: np.ndarray) -> np.ndarray:
    return np.stack([confusion.diagonal(), confusion.sum(1), confusion.sum(0)])


def region_counts(
    truth: np.ndarray, prediction: np.ndarray, speck_limits: Sequence[int]
) -> np.ndarray:
    """[2, classes]: one image's true and predicted regions, among its labelled pixels.

    Predicted specks are left out. True ones are not, so that a limit that is too high shows.
    """
    classes = len(speck_limits)
    true = region_sizes(truth, classes)
    found = region_sizes(np.where(truth < classes, prediction, truth), classes)
    kept = [sizes[sizes >= limit] for sizes, limit in zip(found, speck_limits, strict=True)]
    return np.array([list(map(len, true)), list(map(len, kept))])


class AreaError(NamedTuple):
    """Of one class. All are in percent.

    Attributes:
        true: Its share of an image's labelled pixels, averaged over the images.
        predicted: The same by the model.
        bias: How much the second exceeds the first, as a share of the first.
        typical: The mean gap between the two within an image, in points.
        largest: The largest such gap.
    """

    true: float
    predicted: float
    bias: float
    typical: float
    largest: float


@dataclass(frozen=True)
class MaskScores:
    """
    Attributes:
        classes: Their names.
        areas: Each image's `class_areas`.
        regions: Each image's `region_counts`.
        groups: Each image's group. Images of one group are not independent.
        pixels: How many the images have in all, labelled or not.
        is_held_out: False for training images, which show only what could not be learnt at all.
    """

    classes: Sequence[str]
    areas: np.ndarray
    regions: np.ndarray
    groups: np.ndarray
    pixels: int
    is_held_out: bool = True

    @property
    def labelled_share(self) -> float:
        return float(self.areas[:, 1].sum() / self.pixels)

    @property
    def is_scribbled(self) -> bool:
        return self.labelled_share < SCRIBBLED_SHARE

    @property
    def ious(self) -> np.ndarray:
        """In percent, pooled over the images. NaN for a class neither present nor predicted."""
        return ious_of(self.areas.sum(0))

    @property
    def miou(self) -> float:
        return float(np.nanmean(self.ious))

    @property
    def interval(self) -> tuple[float, float] | None:
        """The mIoU's at 95%, from drawing the groups again with replacement."""
        _, group_of = np.unique(self.groups, return_inverse=True)
        if (count := group_of.max() + 1) < FEWEST_GROUPS:
            return None
        by_group = np.zeros((count, *self.areas.shape[1:]))
        np.add.at(by_group, group_of, self.areas)
        draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), 1000)
        means = np.nanmean(ious_of(np.tensordot(draws, by_group, 1)), 1)
        # A few groups vary less among themselves than new ones will, so Student's t widens it.
        reach = student_reach(float(means.std()) * count / (count - 1) ** 0.5, count)
        return max(self.miou - reach, 0), min(self.miou + reach, 100)

    @property
    def area_errors(self) -> list[AreaError]:
        labelled = self.areas[self.areas[:, 1].any(1)]
        shares = 100 * labelled[:, 1:] / labelled[:, 1:2].sum(2, keepdims=True)
        true, predicted = shares.mean(0)
        ratios = np.divide(predicted, true, out=np.full_like(true, np.nan), where=true > 0)
        gaps = np.abs(shares[:, 1] - shares[:, 0])
        return list(map(AreaError, true, predicted, 100 * (ratios - 1), gaps.mean(0), gaps.max(0)))

    def verdict(self) -> list[str]:
        """Sentences for someone who must decide whether to trust the model, the worst first."""
        occurs, sentences = self.areas[:, 1].sum(0) > 0, []
        if failed := self._named(occurs & (self.ious < LEARNT_IOU)):
            sentences.append(
                f"Not learnt: {failed} (IoU under {LEARNT_IOU}%). Label more of it, or check its "
                "masks."
            )
        if not self.is_held_out:
            return [
                *sentences,
                "There is no score, since too few images show each class to hold any out. Label "
                "another image to get one.",
            ]
        score = f"mIoU is {self.miou:.1f}% on {counted(len(self.areas), 'held-out image')}"
        if interval := self.interval:
            sentences.append(
                f"{score} (95% interval {interval[0]:.0f} to {interval[1]:.0f}, if the images are "
                "independent)."
            )
        else:
            sentences.append(
                f"{score}. That is too few separate images to tell how it will do on others."
            )
        if self.is_scribbled:
            sentences.append(
                f"Only the {self.labelled_share:.1%} of the pixels that are labelled were scored. "
                "Strokes seldom touch an edge, so they may rank the classes wrongly, and the error "
                "of the areas is unknown. To measure both, put an image with a whole mask in val/."
            )
        if absent := self._named(~occurs):
            sentences.append(f"No held-out image shows {absent}, so nothing is known of it.")
        if imagined := self._named(~occurs & (self.ious == 0)):
            sentences.append(f"Some {imagined} was predicted all the same, which counts as IoU 0.")
        lowest = self._lowest(occurs)
        sentences.append(
            f"The lowest IoU is that of {self.classes[lowest]}, {self.ious[lowest]:.0f}%."
        )
        if not self.is_scribbled:
            sentences[-1] += f" {self._least_exact_area()}"
            sentences.append(self._largest_count_gap())
        return sentences

    def table(self) -> list[tuple[str, ...]]:
        """A header, and a row for each class that occurs. Scribbles get no columns of areas."""
        of_areas = "true area", "predicted", "relative bias", "error in one image"
        header = "class", "IoU", *of_areas, "regions found"
        rows = [
            (
                name,
                f"{iou:.1f}%",
                f"{error.true:.2f}%",
                f"{error.predicted:.2f}%",
                f"{error.bias:+.1f}%",
                f"{error.typical:.2f} points, up to {error.largest:.2f}",
                f"{found} for {true}",
            )
            for name, iou, error, (true, found) in zip(
                self.classes, self.ious, self.area_errors, self.regions.sum(0).T, strict=True
            )
            if error.true > 0
        ]
        return [row[:2] if self.is_scribbled else row for row in (header, *rows)]

    def _least_exact_area(self) -> str:
        errors = self.area_errors
        gaps = [100 * error.typical / error.true if error.true else -1 for error in errors]
        worst = int(np.argmax(gaps))
        largest = 100 * errors[worst].largest / errors[worst].true
        direction = "overstated" if errors[worst].bias > 0 else "understated"
        return (
            f"The least exact area is that of {self.classes[worst]}: it is off by "
            f"{gaps[worst]:.1f}% of itself in a typical image and by {largest:.1f}% in the worst, "
            f"and {direction} by {abs(errors[worst].bias):.1f}% on average."
        )

    def _largest_count_gap(self) -> str:
        true, found = self.regions.sum(0)
        worst = int(np.abs(found - true).argmax())
        return (
            f"The largest gap in counts is that of {self.classes[worst]}: "
            f"{counted(found[worst], 'region')} found, where the masks have {true[worst]}."
        )

    def _lowest(self, occurs: np.ndarray) -> int:
        return int(np.where(occurs, self.ious, np.inf).argmin())

    def _named(self, chosen: np.ndarray) -> str:
        return some_of([self.classes[label] for label in np.flatnonzero(chosen).tolist()], 6)


def ious_of(areas: np.ndarray) -> np.ndarray:
    """In percent, from `class_areas` [..., 3, classes]. NaN if neither present nor predicted."""
    right, true, predicted = np.moveaxis(areas, -2, 0)
    union = true + predicted - right
    return np.divide(100 * right, union, out=np.full(union.shape, np.nan), where=union > 0)
