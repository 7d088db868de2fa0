"""Segmenters with DSR against mmseg's own without it, through their runners, on 512 x 512 crops"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import torch
from mmengine.config import Config
from PIL import Image
from skimage import data as photographs

from benchmarks.running import started, time_predictions, time_steps
from benchmarks.tables import Ratio, Row, megabytes
from mmtex.apis import load_config
from mmtex.datasets.public.mosaics import voronoi_cells
from mmtex.devices import has_bfloat16

SIDE = 512


class Comparison(NamedTuple):
    """The targets are the least speed-ups of a step and a prediction, and the most memory."""

    label: str
    baseline: Config
    ours: Config
    targets: tuple[float | None, float | None, float | None] = (None, None, None)


def stock(family: str, device: torch.device) -> Config:
    cfg = load_config(f"mmseg::{family}/{family}_r50-d8_4xb4-160k_ade20k-512x512.py")
    if device.type == "cuda":  # What its --amp sets.
        cfg.optim_wrapper.update(type="AmpOptimWrapper", loss_scale="dynamic")
    return cfg


def with_our_settings(family: str, **more: object) -> Config:
    """mmseg's model and pipeline, given bfloat16, the layout, the loaders and the allocator."""
    cfg = stock(family, torch.device("cpu"))
    cfg.update({"runner_type": "mmtex.Runner", "accelerate": True, **more})
    return cfg


def comparisons(device: torch.device) -> Iterator[Comparison]:
    """The headline comes first."""
    on_gpu, name = device.type == "cuda", "pspnet_r50_dsr_ade20k"
    ours = load_config(name)
    if on_gpu:
        yield Comparison("PSPNet, mmseg's with AMP", stock("pspnet", device), ours, (2, 1.5, 0.7))
    elif has_bfloat16(device):
        label = "PSPNet, each on its defaults"
        yield Comparison(label, stock("pspnet", device), ours, (4, 1.1, 1))
    if has_bfloat16(device):
        label, least = "PSPNet, both with mmtex's settings", None if on_gpu else 1.8
        yield Comparison(label, with_our_settings("pspnet"), ours, (least, None, None))
    if not on_gpu:
        plain = load_config(name, cfg_options={"accelerate": False})
        baseline = with_our_settings("pspnet", accelerate=False)
        yield Comparison("PSPNet, both in float32", baseline, plain, (1.25, None, None))
    encnet = load_config("encnet_r50_dsr_ade20k")
    yield Comparison("EncNet, both with mmtex's settings", with_our_settings("encnet"), encnet)
    yield Comparison(
        "DSR's cost: against `pspnet_r50_ade20k`", load_config("pspnet_r50_ade20k"), ours
    )


def write_scenes(root: Path, counts: dict[str, int]) -> None:
    """Photographs under masks of a dozen regions, laid out as ADE20K."""
    rng = np.random.default_rng(0)
    for subset, count in counts.items():
        for kind in ("images", "annotations"):
            (root / kind / subset).mkdir(parents=True)
        for number in range(count):
            image = np.roll(photographs.astronaut(), rng.integers(SIDE), 1)
            mask = rng.integers(1, 151, 12, np.uint8)[voronoi_cells(SIDE, 12, rng)]
            Image.fromarray(image).save(root / "images" / subset / f"{number}.jpg")
            Image.fromarray(mask).save(root / "annotations" / subset / f"{number}.png")


def rows(device: torch.device) -> Iterator[Row]:
    return compare(comparisons(device), device)


def compare(pairs: Iterable[Comparison], device: torch.device) -> Iterator[Row]:
    batch, validated = (2, 2) if device.type == "cpu" else (16, 32)
    with TemporaryDirectory() as folder:
        write_scenes(Path(folder), {"training": 16, "validation": validated})
        for label, *configs, (faster, quicker, smaller) in pairs:
            options = {"train_dataloader.batch_size": batch}
            configs = [load_config(cfg, data_root=folder, cfg_options=options) for cfg in configs]
            with started(configs, device) as runners:
                steps = time_steps(runners, rounds=5)
                peaks = [runner.ask("train") for runner in runners]
                predictions = time_predictions(runners, rounds=3, batches=validated)
            yield {
                "Comparison": label,
                f"Baseline's step of {batch}": steps[0],
                "mmtex's": steps[1],
                "Times faster": Ratio(steps[0].median / steps[1].median, at_least=faster),
                "Peak memory": megabytes(*peaks),
                "Share": Ratio(peaks[1] / peaks[0], at_most=smaller),
                "Prediction of 1": " / ".join(f"{x.median * 1000:.0f}" for x in predictions)
                + " ms",
                "Times quicker": Ratio(predictions[0].median / predictions[1].median, quicker),
            }
