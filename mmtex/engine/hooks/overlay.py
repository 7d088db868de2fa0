"""Pictures of what a model predicts while it is validated or tested."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.dist import is_main_process
from mmengine.hooks import Hook
from mmengine.runner import Runner
from PIL import Image

from mmtex.atomic import replacing
from mmtex.datasets.io.images import read_image
from mmtex.datasets.io.scaling import Scaling
from mmtex.datasets.overlays import captioned, segmentation_sheet, shrunk
from mmtex.datasets.wrappers import data_roots, samples_of
from mmtex.engine.distributed import on_first_rank
from mmtex.errors import UserError
from mmtex.outputs import claim_folder, is_inside


class OverlayHook(Hook):
    """Draws images beside their truth and prediction.

    Args:
        preview: How many validation images of a segmenter go on the work folder's
            ``predictions.png``.
        show_dir: A folder for one picture of each test image, named as the image is under the data
            root. Every rank draws its own share.
        overwrite: Replace the pictures of an earlier test there.
    """

    def __init__(
        self, preview: int = 0, show_dir: str | None = None, overwrite: bool = False
    ) -> None:
        self.preview, self.show_dir, self.overwrite = preview, show_dir, overwrite
        self._files: dict[str, Path] = {}
        self._examples: list[tuple[np.ndarray, dict[str, np.ndarray]]] = []

    def after_val_iter(
        self, runner: Runner, batch_idx: int, outputs: Sequence[Any], **_: Any
    ) -> None:
        if is_main_process():
            self._examples += [
                _example(x, runner.val_dataloader.dataset.metainfo)
                for x in outputs[: self.preview - len(self._examples)]
            ]

    def after_val_epoch(self, runner: Runner, **_: Any) -> None:
        if self._examples:
            meta = runner.val_dataloader.dataset.metainfo
            path = Path(runner.work_dir, "predictions.png")
            segmentation_sheet(self._examples, meta["classes"], meta["palette"]).save(path)
            runner.logger.info(f"A picture of the predictions is in {path}")
        self._examples = []

    def before_test(self, runner: Runner) -> None:
        if self.show_dir is None:
            return
        dataset, folder = runner.test_dataloader.dataset, Path(self.show_dir).expanduser()
        roots = [Path(root).absolute() for root in data_roots(dataset)]
        if any(is_inside(folder, root) for root in roots):
            raise UserError(f"--show-dir {folder} is inside the data. Choose another folder.")
        sources = [sample["img_path"] for sample in samples_of(dataset)]
        self._files = {source: folder / _picture_name(source, roots) for source in sources}
        files = list(self._files.values())
        on_first_rank(lambda: claim_folder(folder, files, self.overwrite, "--show-dir"))

    def after_test_iter(
        self, runner: Runner, batch_idx: int, outputs: Sequence[Any], **_: Any
    ) -> None:
        if self.show_dir is None:
            return
        for sample in outputs:
            with replacing(self._files[sample.img_path]) as partial:
                picture = _draw(sample, runner.test_dataloader.dataset.metainfo)
                picture.save(partial, "PNG", compress_level=1)

    def after_test(self, runner: Runner) -> None:
        if self.show_dir is not None:
            runner.logger.info(f"Pictures of the predictions are in {self.show_dir}")


def _picture_name(source: str, roots: Sequence[Path]) -> Path:
    """The image's path under the data's root, with its suffix: a.jpg and a.png get one each."""
    path = Path(source).absolute()
    root = Path(os.path.commonpath(roots)) if roots else Path(path.anchor)
    name = path.relative_to(root if path.is_relative_to(root) else path.anchor)
    return Path(*(part for part in name.parent.parts if part != ".."), f"{name.name}.png")


def _draw(sample: Any, meta: dict[str, Any]) -> Image.Image:
    if "pred_sem_seg" in sample:
        return segmentation_sheet([_example(sample, meta)], meta["classes"], meta["palette"])
    label = int(sample.pred_label)
    caption = f"{meta['classes'][label]} ({float(sample.pred_score[label]):.0%})"
    if "gt_label" in sample:
        caption += f", truth: {meta['classes'][int(sample.gt_label)]}"
    return captioned({caption: Image.fromarray(_picture_of(sample, meta))})


def _picture_of(sample: Any, meta: dict[str, Any]) -> np.ndarray:
    return read_image(sample.img_path, Scaling(**meta.get("image_scaling", {})))


def _example(sample: Any, meta: dict[str, Any]) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    image = _picture_of(sample, meta)
    fields = {"truth": "gt_sem_seg", "prediction": "pred_sem_seg"}
    masks = {
        name: sample.get(field).data[0].int().cpu().numpy()
        for name, field in fields.items()
        if field in sample
    }
    image, *small = shrunk(image, *masks.values(), side=1024)
    return image, dict(zip(masks, small, strict=True))
