"""CamVid (Brostow, Fauqueur and Cipolla, 2009), in SegNet's 11 classes at 480 x 360."""

from pathlib import Path
from typing import Any, ClassVar

from mmtex.datasets.io.folders import walk_images
from mmtex.datasets.masked_images import MaskedImages
from mmtex.datasets.public.sources import find_dataset
from mmtex.errors import UserError

_VOID = 11
_COLOURS = {
    "sky": [128, 128, 128],
    "building": [128, 0, 0],
    "pole": [192, 192, 128],
    "road": [128, 64, 128],
    "pavement": [60, 40, 222],
    "tree": [128, 128, 0],
    "sign": [192, 128, 128],
    "fence": [64, 64, 128],
    "car": [64, 0, 128],
    "pedestrian": [64, 64, 0],
    "bicyclist": [0, 128, 192],
}


class CamVid(MaskedImages):
    """367 images for training, 101 for validation and 233 for testing.

    Args:
        data_root: The folder that holds ``train/``, ``trainannot/`` and so on.
        subset: ``train``, ``val`` or ``test``.
        **options: Those of `MaskedImages`.
    """

    SOURCE = benchmark = "camvid"
    METAINFO: ClassVar = {"classes": tuple(_COLOURS), "palette": list(_COLOURS.values())}

    def __init__(self, data_root: str, subset: str, **options: Any) -> None:
        if subset not in ("train", "val", "test"):
            raise UserError(f"CamVid's subset is 'train', 'val' or 'test', not {subset!r}.")
        self.subset, root = subset, find_dataset(self.SOURCE, data_root)
        super().__init__(data_root=str(root), ignore_index=_VOID, **options)

    def load_data_list(self) -> list[dict[str, Any]]:
        masks = Path(self.data_root, f"{self.subset}annot")
        return [
            {
                "img_path": str(image),
                "seg_map_path": str(masks / f"{image.stem}.png"),
                "label_map": self.label_map,
                "reduce_zero_label": False,
                "seg_fields": [],
            }
            for image in walk_images(Path(self.data_root, self.subset))
        ]
