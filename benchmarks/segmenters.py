"""PSPNet R50 on 512 x 512 crops"""

from collections.abc import Iterator
from typing import Any

import torch
from mmengine.structures import PixelData
from mmseg.structures import SegDataSample

from benchmarks.measuring import time_in_turns
from benchmarks.models import Trainee
from benchmarks.tables import Ratio, Row
from mmtex.apis import load_config


def crops(count: int, size: tuple[int, int] = (512, 512)) -> dict[str, Any]:
    samples = [SegDataSample(metainfo={"ori_shape": size, "img_shape": size}) for _ in range(count)]
    for sample in samples:
        sample.gt_sem_seg = PixelData(data=torch.randint(150, (1, *size)))
    images = list(torch.randint(256, (count, 3, *size), dtype=torch.uint8))
    return {"inputs": images, "data_samples": samples}


def rows(device: torch.device) -> Iterator[Row]:
    batch = crops(2 if device.type == "cpu" else 16)
    names = ("pspnet_r50_dsr_ade20k", "pspnet_r50_ade20k")
    dsr, plain = (Trainee(load_config(name), batch, device) for name in names)
    counts = dsr.multiply_adds(), plain.multiply_adds()
    steps = time_in_turns([dsr.step, plain.step], device)
    for name, shown, ratio in (
        (
            "Multiply-adds",
            [f"{n / 1e9:.1f} G" for n in counts],
            Ratio(counts[0] / counts[1], at_most=1.05),
        ),
        ("Training step", steps, Ratio(steps[0].median / steps[1].median, at_most=1.1)),
    ):
        yield {"Cost": name, "With DSR": shown[0], "Without": shown[1], "Ratio": ratio}
