"""Which of FMD's images may choose a setting, and which only test."""

from collections.abc import Iterable
from pathlib import Path

from mmtex.datasets import FMD
from mmtex.datasets.labelled_images import Sample
from mmtex.datasets.splits import stratified_folds

TEST_FOLDS, TUNING_FOLDS = range(1, 6), range(6, 11)


def samples_of(root: Path, folds: Iterable[int]) -> list[Sample]:
    sides = (FMD(data_root=str(root), subset="test", split=fold) for fold in folds)
    return [sample for side in sides for sample in side.list_images().samples]


def tuning_halves(root: Path) -> list[dict[str, list[Sample]]]:
    """Two splits of the tuning images, in which each half is scored once."""
    samples = samples_of(root, TUNING_FOLDS)
    sides = stratified_folds(samples, 2, seed=0)
    first, second = (
        [x for x, side in zip(samples, sides, strict=True) if side == half] for half in (0, 1)
    )
    return [{"train": first, "test": second}, {"train": second, "test": first}]
