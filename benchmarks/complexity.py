"""Parameters and multiply-adds of the classifiers, at 224 pixels and 31 classes"""

from collections.abc import Iterator

import torch

from benchmarks.classifiers import images
from benchmarks.models import Trainee
from benchmarks.tables import Row
from mmtex.apis import load_config

MODELS = (
    "gap_{}",
    "bilinear_{}",
    "deepten_{}",
    "dep_{}",
    "histnet_{}",
    "classnet_{}",
    "dsrnet_{}",
    "classnet_{}_dsr",
)


def rows(device: torch.device) -> Iterator[Row]:
    for model in MODELS:
        row: Row = {"Model": model.replace("_{}", "")}
        for backbone in ("r18", "r50"):
            cfg = load_config(f"{model.format(backbone)}_gtos-mobile")
            trainee = Trainee(cfg, images(1, 224), device)
            parameters = sum(parameter.numel() for parameter in trainee.model.parameters())
            row[backbone] = f"{parameters / 1e6:.2f} M, {trainee.multiply_adds() / 1e9:.2f} G"
        yield row
