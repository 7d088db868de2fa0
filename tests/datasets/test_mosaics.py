import numpy as np
import pytest
from PIL import Image

from mmtex.apis import train
from mmtex.datasets.public import mosaics


def test_the_splits_are_cut_from_different_pixels(monkeypatch, tmp_path):
    """Stripes run one way in the training columns and the other way in the rest."""
    rows, columns = np.indices((512, 512))
    photograph = np.where(columns < 320, rows % 2, columns % 2) * 100
    for name in mosaics.CLASSES:
        monkeypatch.setattr(mosaics.photographs, name, lambda: photograph)
    monkeypatch.setattr(mosaics, "COUNTS", {"train": 20, "val": 20})
    for split, axis in (("train", 1), ("val", 0)):
        assert len(mosaics.TextureMosaics(str(tmp_path), split)) == 20
        for path in (tmp_path / "images" / split).iterdir():
            edges = np.diff(np.asarray(Image.open(path)), axis=axis) != 0
            assert edges.sum(axis).max() <= 5  # Only the borders between at most six cells.


@pytest.mark.slow
def test_the_quick_start_reaches_80_miou_and_draws_its_predictions():
    result = train("pspnet_tiny_dsr_mosaics")
    assert result.metrics["mIoU"] >= 80
    assert Image.open(result.work_dir / "predictions.png").width > 6 * mosaics.SIZE
