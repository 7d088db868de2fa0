"""Pictures of what a model predicts while it is validated or tested."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.dist import is_main_process
from mmengine.hooks import Hook
from PIL import Image

from mmtex.datasets.io.images import read_image
from mmtex.datasets.overlays import captioned, segmentation_sheet, shrunk
from mmtex.errors import UserError


class OverlayHook(Hook):
    """Draws images beside their truth and prediction.

    Args:
        preview: How many validation images of a segmenter go on the work folder's
            ``predictions.png``.
        show_dir: A folder for one picture of each test image, named as the image is under the data
            root. Every rank draws its own share.
    """

    def __init__(self, preview: int = 0, show_dir: str | None = None) -> None:
        self.preview, self.show_dir = preview, show_dir
        self._examples: list[tuple[np.ndarray, dict[str, np.ndarray]]] = []

    def after_val_iter(self, runner: Any, batch_idx: int, outputs: Sequence[Any], **_: Any) -> None:
        if is_main_process():
            self._examples += map(_example, outputs[: self.preview - len(self._examples)])

    def after_val_epoch(self, runner: Any, **_: Any) -> None:
        if self._examples:
            meta = runner.val_dataloader.dataset.metainfo
            path = Path(runner.work_dir, "predictions.png")
            segmentation_sheet(self._examples, meta["classes"], meta["palette"]).save(path)
            runner.logger.info(f"A picture of the predictions is in {path}")
        self._examples = []

    def before_test(self, runner: Any) -> None:
        root = _data_root(runner)
        if self.show_dir and root and Path(self.show_dir).resolve().is_relative_to(root.resolve()):
            raise UserError(
                f"--show-dir {self.show_dir} is inside the data. Choose another folder."
            )

    def after_test_iter(
        self, runner: Any, batch_idx: int, outputs: Sequence[Any], **_: Any
    ) -> None:
        if self.show_dir is None:
            return
        meta, root = runner.test_dataloader.dataset.metainfo, _data_root(runner)
        for sample in outputs:
            source = Path(sample.img_path).absolute()
            inside = root and source.is_relative_to(root)
            name = source.relative_to(root if root and inside else source.anchor)
            # a.jpg and a.png get a picture each.
            path = Path(
                self.show_dir, *(p for p in name.parent.parts if p != ".."), f"{name.name}.png"
            )
            path.parent.mkdir(parents=True, exist_ok=True)
            _draw(sample, meta).save(path, compress_level=1)

    def after_test(self, runner: Any) -> None:
        if self.show_dir is not None:
            runner.logger.info(f"Pictures of the predictions are in {self.show_dir}")


def _data_root(runner: Any) -> Path | None:
    root = getattr(runner.test_dataloader.dataset, "data_root", None)
    return Path(root).absolute() if root else None


def _draw(sample: Any, meta: dict[str, Any]) -> Image.Image:
    if "pred_sem_seg" in sample:
        return segmentation_sheet([_example(sample)], meta["classes"], meta["palette"])
    label = int(sample.pred_label)
    caption = f"{meta['classes'][label]} ({float(sample.pred_score[label]):.0%})"
    if "gt_label" in sample:
        caption += f", truth: {meta['classes'][int(sample.gt_label)]}"
    return captioned({caption: Image.fromarray(read_image(sample.img_path))})


def _example(sample: Any) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    image = read_image(sample.img_path)
    fields = {"truth": "gt_sem_seg", "prediction": "pred_sem_seg"}
    masks = {
        name: sample.get(field).data[0].int().cpu().numpy()
        for name, field in fields.items()
        if field in sample
    }
    image, *small = shrunk(image, *masks.values(), side=1024)
    return image, dict(zip(masks, small, strict=True))
