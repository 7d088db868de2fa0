"""Pictures of what CLASS and DSR see."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from torch import Tensor, nn

from mmtex.analysis.figures import Scale, Tile, label, picture_grid
from mmtex.analysis.report_page import Section
from mmtex.datasets.overlays import shrunk
from mmtex.inference.outcomes import Outcomes
from mmtex.layers import CLASS, PrimitiveCapturing
from mmtex.layers.cross_layer import TYPICAL_DIMENSION, TYPICAL_SPREAD

ARROWS = "↓↑→←↘↖↗↙"  # The way that each of `direction_maps` rises.


def module_sections(run: Outcomes, images: Sequence[int], name: str) -> Iterator[Section]:
    """A section for the model's last CLASS layer and one for its last PCM, if it has them."""
    parts = list(run.model.modules())
    if layers := [x for x in parts if isinstance(x, CLASS) and x.statistic == "dimension"]:
        seen = [_watch(run, image, layers[-1].refine) for image in images]
        maps = [(x.mean(0) * TYPICAL_SPREAD + TYPICAL_DIMENSION).numpy() for _, x, _ in seen]
        low, high = np.percentile(np.concatenate([x.ravel() for x in maps]), [1, 99])
        rows = [[Tile("", picture) for picture, _, _ in seen], [Tile("", x) for x in maps]]
        yield Section(
            f"Box-counting dimension{name and f': {label(name, 50)}'}",
            "The stacked layers' dimension around each pixel, averaged over CLASS's channels.",
            picture_grid(rows, Scale("dimension", "viridis", low, high)),
        )
    if pcms := [x for x in parts if isinstance(x, PrimitiveCapturing)]:
        rows = []
        for picture, _, primitives in (_watch(run, image, pcms[-1]) for image in images):
            strength = primitives.abs().mean(1)
            excess = (100 * (strength - strength.mean(0)) / (strength.mean() + 1e-12)).numpy()
            rows.append([Tile("", picture), *map(Tile, ARROWS, excess)])
        reach = max(np.percentile(np.abs(x.picture), 99) for row in rows for x in row[1:])
        yield Section(
            f"Directional primitives{name and f': {label(name, 50)}'}",
            "Where each of DSR's directions responds more (red) or less (blue) than their average.",
            picture_grid(rows, Scale("% of the mean response", "RdBu_r", -reach, reach)),
        )


def _watch(run: Outcomes, image: int, part: nn.Module) -> tuple[np.ndarray, Tensor, Tensor]:
    """The image as the model gets it, and the part's input and output."""
    seen: list[Any] = []
    sample = run.sample(image)
    with part.register_forward_hook(lambda _, inputs, output: seen.extend([inputs[0], output])):
        run.predict(sample)
    (picture,) = shrunk(sample["inputs"].flip(0).permute(1, 2, 0).byte().numpy(), side=320)
    return picture, seen[0][0].float().cpu(), seen[1][0].float().cpu()
