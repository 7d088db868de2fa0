"""Classifiers against their plain backbones, through the runner"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from mmengine.config import Config
from PIL import Image

from benchmarks.running import started, time_predictions, time_steps
from benchmarks.tables import Ratio, Row
from mmtex.apis import load_config
from mmtex.devices import has_bfloat16

# The most that a step and a prediction may cost at 224 pixels, as multiples of the backbone's.
TARGETS = {
    "r18": {"classnet": (1.15, 1.25), "dsrnet": (1.35, 1.35)},
    "r50": {"classnet": (1.07, 1.1), "dsrnet": (1.35, 1.35)},
}


def on_bitmaps(name: str, root: Path, batch: int, accelerate: bool) -> Config:
    """Bitmaps at their final size load in no time, so the loader does not hide the difference."""
    cfg = load_config(name, cfg_options={"accelerate": accelerate, "model.head.num_classes": None})
    steps = [{"type": "mmtex.LoadImageFromFile"}, {"type": "PackInputs"}]
    for loader in (cfg.train_dataloader, cfg.val_dataloader):
        loader.update(batch_size=batch, num_workers=0)
        loader.dataset.update(type="mmtex.ImageFolder", data_root=str(root), pipeline=steps)
    cfg.train_cfg.update(max_epochs=10_000, val_interval=10_000)
    return cfg


def write_bitmaps(root: Path, batch: int, side: int) -> None:
    rng = np.random.default_rng(0)
    for subset, count in (("train", 10 * batch), ("test", batch)):
        for number in range(count):
            (folder := root / subset / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
            pixels = rng.integers(256, size=(side, side, 3), dtype=np.uint8)
            Image.fromarray(pixels).save(folder / f"{number}.bmp")


def rows(device: torch.device) -> Iterator[Row]:
    full = 12 if device.type == "cpu" else 32
    settings = [(full, 224, True), (2, 448, True)]
    if device.type == "cpu" and has_bfloat16(device):
        settings.append((full, 224, False))
    for batch, side, accelerate in settings:
        for backbone, targets in TARGETS.items():
            with TemporaryDirectory() as folder:
                write_bitmaps(Path(folder), batch, side)
                names = [f"{model}_{backbone}_fmd" for model in ("gap", *targets)]
                configs = [on_bitmaps(name, Path(folder), batch, accelerate) for name in names]
                with started(configs, device) as runners:
                    timings = time_steps(runners, 11), time_predictions(runners, 7, batches=1)
            precision = "bfloat16" if accelerate and has_bfloat16(device) else "float32"
            for index, work in enumerate((f"step in {precision}", "prediction")):
                plain, *others = timings[index]
                row: Row = {"Backbone": backbone, "Input": f"{batch} at {side}", "Work": work}
                row["Average pooling"] = plain
                for (model, target), timing in zip(targets.items(), others, strict=True):
                    most = target[index] if batch == full else None
                    row[f"{model}, times the cost"] = Ratio(
                        timing.median / plain.median, None, most
                    )
                if accelerate or index == 0:  # Predictions are always in float32.
                    yield row
