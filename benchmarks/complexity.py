"""Parameters and multiply-adds of the classifiers, at 224 pixels and 31 classes"""

from collections.abc import Iterator

import torch
from mmengine.registry import MODELS as REGISTRY
from mmengine.registry import init_default_scope
from torch.utils.flop_counter import FlopCounterMode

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
    init_default_scope("mmpretrain")
    for model in MODELS:
        row: Row = {"Model": model.replace("_{}", "")}
        for backbone in ("r18", "r50"):
            cfg = load_config(f"{model.format(backbone)}_gtos-mobile")
            network = REGISTRY.build(cfg.model).eval()
            with torch.no_grad(), FlopCounterMode(display=False) as counter:
                network(torch.zeros(1, 3, 224, 224))
            parameters = sum(parameter.numel() for parameter in network.parameters())
            row[backbone] = f"{parameters / 1e6:.2f} M, {counter.get_total_flops() / 2e9:.2f} G"
        yield row
