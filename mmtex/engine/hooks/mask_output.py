"""Writing the masks that a segmenter predicts while it is tested."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.hooks import Hook
from mmengine.runner import Runner
from PIL import Image

from mmtex.atomic import replacing
from mmtex.datasets.io.folders import walk_images
from mmtex.datasets.wrappers import data_roots, samples_of
from mmtex.engine.distributed import on_first_rank
from mmtex.errors import UserError
from mmtex.outputs import SIGNATURE, claim_folder, is_inside, mirrored_names


class MaskOutputHook(Hook):
    """Writes a PNG for each test image, in folders that mirror the images' own.

    Args:
        out: The folder. It may not be one that holds data.
        overwrite: Replace the masks of an earlier test.
    """

    def __init__(self, out: str, overwrite: bool = False) -> None:
        self.out, self.overwrite = Path(out).expanduser(), overwrite
        self._files: dict[str, Path] = {}

    def before_test(self, runner: Runner) -> None:
        dataset = runner.test_dataloader.dataset
        names = mirrored_names([sample["img_path"] for sample in samples_of(dataset)])
        self._files = {source: self.out / f"{name}.png" for source, name in names.items()}
        on_first_rank(lambda: self._claim(dataset))

    def after_test_iter(
        self, runner: Runner, batch_idx: int, outputs: Sequence[Any], **_: Any
    ) -> None:
        for sample in outputs:
            # As mmseg writes them: with the values that the data set's own masks have.
            labels = sample.pred_sem_seg.data[0].cpu() + int(sample.get("reduce_zero_label", False))
            with replacing(self._files[sample.img_path]) as partial:
                Image.fromarray(labels.numpy().astype(np.uint8)).save(partial, "PNG")

    def _claim(self, dataset: Any) -> None:
        files = (x.get(key) for x in samples_of(dataset) for key in ("img_path", "seg_map_path"))
        folders = {Path(file).parent for file in files if file}
        for root in map(Path, data_roots(dataset)):  # The training data lies beside the tested.
            if is_inside(self.out, root):
                top = root.joinpath(*self.out.resolve().relative_to(root.resolve()).parts[:1])
                is_ours = (self.out / SIGNATURE).exists()
                if not is_ours and next(walk_images(top), None):
                    folders.add(top)
        if any(is_inside(self.out, folder) for folder in folders):
            raise UserError(f"--out {self.out} is among the data. Choose another folder.")
        claim_folder(self.out, list(self._files.values()), self.overwrite, "--out")
