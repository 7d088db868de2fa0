"""A small segmentation task that needs no download: mosaics of scikit-image's three textures."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from filelock import FileLock
from PIL import Image
from skimage import data as photographs

from mmtex.atomic import replacing
from mmtex.datasets.masked_images import MaskedImages

CLASSES = ("brick", "grass", "gravel")
SIZE = 128
# Each subset has its own columns of the 512 x 512 photographs, so the two share no pixel.
COLUMNS = {"train": slice(0, 320), "val": slice(320, 512)}
COUNTS = {"train": 400, "val": 48}


class TextureMosaics(MaskedImages):
    """Voronoi mosaics of brick, grass and gravel, written to ``data_root`` when first needed.

    Args:
        data_root: Where to keep them.
        subset: ``train`` or ``val``.
        **options: Those of mmseg's data sets.
    """

    METAINFO: ClassVar = {
        "classes": CLASSES,
        "palette": [[213, 94, 0], [0, 158, 115], [86, 180, 233]],
    }

    def __init__(self, data_root: str, subset: str, **options: Any) -> None:
        if subset not in COUNTS:
            raise ValueError(f"subset must be 'train' or 'val', got {subset!r}.")
        _write_missing(Path(data_root), subset)
        prefixes = {"img_path": f"images/{subset}", "seg_map_path": f"masks/{subset}"}
        super().__init__(data_root=data_root, data_prefix=prefixes, img_suffix=".png", **options)


def voronoi_cells(size: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each pixel of a square, numbered by the nearest of ``count`` random points."""
    centres = rng.uniform(0, size, (count, 2, 1, 1))
    return ((np.indices((size, size)) - centres) ** 2).sum(1).argmin(0)


def make_mosaic(
    textures: list[np.ndarray], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """One grey image and its mask. Brightness and contrast are random, so only texture tells."""
    count = int(rng.integers(3, 7))
    cells = voronoi_cells(SIZE, count, rng)
    labels = rng.integers(len(textures), size=count)
    image = np.zeros((SIZE, SIZE))
    for cell, label in enumerate(labels):
        top, left = rng.integers(np.subtract(textures[label].shape, SIZE - 1))
        patch = textures[label][top : top + SIZE, left : left + SIZE]
        patch = (patch - patch.mean()) / patch.std() * rng.uniform(25, 45) + rng.uniform(100, 155)
        image = np.where(cells == cell, patch, image)
    return image.clip(0, 255).astype(np.uint8), labels[cells].astype(np.uint8)


def _write_missing(root: Path, subset: str) -> None:
    names = [f"{subset}/{index:03}.png" for index in range(COUNTS[subset])]
    if all((root / kind / name).exists() for name in names for kind in ("images", "masks")):
        return
    textures = [getattr(photographs, name)()[:, COLUMNS[subset]] for name in CLASSES]
    rng = np.random.default_rng(list(COUNTS).index(subset))
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(root / ".lock"):  # Every rank gets here at once.
        for name in names:
            for kind, pixels in zip(("images", "masks"), make_mosaic(textures, rng), strict=True):
                if not (root / kind / name).exists():
                    with replacing(root / kind / name) as partial:
                        Image.fromarray(pixels).save(partial, "PNG")
