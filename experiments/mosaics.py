"""Segmenting mosaics of FMD's materials, a small stand-in for ADE20K."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from mmengine.config import Config
from PIL import Image

from benchmarks.real_data import data_folder
from benchmarks.tables import Row
from experiments.fmd_folds import TEST_FOLDS, TUNING_FOLDS, samples_of
from experiments.running import WORK, compare, paired_rows
from mmtex.apis import load_config
from mmtex.config.datasets import set_in_datasets
from mmtex.datasets.io.images import read_image
from mmtex.datasets.public.mosaics import voronoi_cells

SIZE, STEPS = 160, 300
SUBSETS = {"train": (TUNING_FOLDS, 2400), "val": (TEST_FOLDS, 300)}
NECKS = {
    "PSPNet": None,
    "CLASSNeck": {"type": "mmtex.CLASSNeck", "in_channels": [64, 128, 256, 512]},
    "DSRNeck": {"type": "mmtex.DSRNeck", "in_channels": 512, "channels": 128},
}


def rows() -> Iterator[Row]:
    """PSPNet with and without each neck, over three seeds"""
    if not (WORK / "materials/classes.txt").exists():
        write_mosaics(data_folder("FMD"), WORK / "materials")
    configs = {name: segmenter(neck) for name, neck in NECKS.items()}
    return paired_rows(compare("mosaics", configs, seeds=(0, 1, 2)))


def segmenter(neck: dict | None) -> Config:
    """ResNet-18 at stride 16, with the classifiers' frozen stages and norms."""
    cfg = load_config("pspnet_tiny_mosaics")
    set_in_datasets(cfg, "type", "mmtex.SegmentationFolder")
    set_in_datasets(cfg, "data_root", str(WORK / "materials"))
    cfg.model.backbone.update(
        stem_channels=64,
        base_channels=64,
        strides=(1, 2, 2, 1),
        dilations=(1, 1, 1, 2),
        frozen_stages=3,
        norm_eval=True,
        init_cfg={"type": "Pretrained", "checkpoint": "hf://timm/resnet18.tv_in1k"},
    )
    cfg.model.decode_head.update(in_channels=512, channels=128, num_classes=10)
    cfg.model.neck, cfg.model.auxiliary_head = neck, None
    cfg.model.data_preprocessor.size = (SIZE, SIZE)
    cfg.optim_wrapper.optimizer.lr = 2e-3
    cfg.optim_wrapper.paramwise_cfg = {"custom_keys": {"backbone": {"lr_mult": 0.01}}}
    cfg.recipe.iters = cfg.train_cfg.max_iters = cfg.param_scheduler[0].end = STEPS
    cfg.default_hooks.checkpoint.interval = STEPS
    cfg.log_level = "WARNING"
    return cfg


def write_mosaics(fmd: Path, out: Path) -> None:
    for seed, (subset, (folds, count)) in enumerate(SUBSETS.items()):
        samples, rng = samples_of(fmd, folds), np.random.default_rng(seed)
        photographs = [(_halved(fmd / path), label) for path, label in samples]
        for index in range(count):
            for kind, pixels in zip(("images", "masks"), _mosaic(photographs, rng), strict=True):
                (out / kind / subset).mkdir(parents=True, exist_ok=True)
                Image.fromarray(pixels).save(out / kind / subset / f"{index}.png", compress_level=1)
    names = {label: Path(path).parent.name for path, label in samples}
    (out / "classes.txt").write_text("".join(f"{names[label]}\n" for label in sorted(names)))


def _halved(path: Path) -> np.ndarray:
    return np.asarray(Image.fromarray(read_image(path)).reduce(2))


def _mosaic(
    photographs: list[tuple[np.ndarray, int]], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell shows as much of a photograph's middle as it can, where the material mostly is."""
    cells = voronoi_cells(SIZE, int(rng.integers(2, 5)), rng)
    image, mask = np.zeros((SIZE, SIZE, 3), np.uint8), np.zeros((SIZE, SIZE), np.uint8)
    for cell in np.unique(cells):
        photograph, label = photographs[rng.integers(len(photographs))]
        places = np.argwhere(cells == cell)
        extent = np.array(photograph.shape[:2])
        shift = np.rint(extent / 2 - places.mean(0) + rng.uniform(-16, 16, 2)).astype(int)
        shift = shift.clip(-places.min(0), extent - 1 - places.max(0))
        image[cells == cell], mask[cells == cell] = photograph[tuple((places + shift).T)], label
    return image, mask
