"""Classifiers against their plain backbones"""

from collections.abc import Iterator
from typing import Any

import torch
from mmpretrain.structures import DataSample

from benchmarks.measuring import time_in_turns
from benchmarks.models import Trainee
from benchmarks.tables import Ratio, Row
from mmtex.apis import load_config

# The most that a step and a prediction may cost at the full batch, as multiples of the backbone's.
TARGETS = {
    "r18": {"classnet": (1.15, 1.25), "dsrnet": (1.35, 1.35)},
    "r50": {"classnet": (1.07, 1.1), "dsrnet": (1.35, 1.35)},
}


def images(count: int, side: int) -> dict[str, Any]:
    pixels = torch.randint(256, (count, 3, side, side), dtype=torch.uint8)
    return {"inputs": pixels, "data_samples": [DataSample().set_gt_label(0) for _ in range(count)]}


def rows(device: torch.device) -> Iterator[Row]:
    full = 16 if device.type == "cpu" else 32
    for backbone, targets in TARGETS.items():
        names = [f"{model}_{backbone}_fmd" for model in ("gap", *targets)]
        trainees = [Trainee(load_config(name), {}, device) for name in names]
        for count, side in ((full, 224), (1, 224), (full // 8, 448)):
            for trainee in trainees:
                trainee.batch = images(count, side)
            for work in ("step", "predict"):
                works = [getattr(trainee, work) for trainee in trainees]
                plain, *others = time_in_turns(works, device, rounds=11 if count == full else 5)
                row: Row = {"Backbone": backbone, "Input": f"{count} at {side}", "Work": work}
                row["Average pooling"] = plain
                for (model, target), timing in zip(targets.items(), others, strict=True):
                    at_most = target[work == "predict"] if count == full else None
                    row[f"{model}, times the cost"] = Ratio(
                        timing.median / plain.median, at_most=at_most
                    )
                yield row
