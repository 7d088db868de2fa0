"""The layers, as plain PyTorch users call them"""

from collections.abc import Iterator
from functools import partial

import torch

from benchmarks.measuring import peak_bytes, time_in_turns
from benchmarks.ops import with_backward
from benchmarks.tables import Row, megabytes
from mmtex import layers

R18 = {64: 56, 128: 28, 256: 14, 512: 7}  # Each stage's width and side, at 224 pixels.


def rows(device: torch.device) -> Iterator[Row]:
    def maps(batch: int, *shapes: tuple[int, int]) -> list[torch.Tensor]:
        made = [torch.randn(batch, width, side, side, device=device) for width, side in shapes]
        return [x.contiguous(memory_format=torch.channels_last).requires_grad_() for x in made]

    stages = list(R18.items())
    for label, layer, inputs in (
        ("DSR, 2 of 2048 x 64 x 64", layers.DSR(2048), maps(2, (2048, 64))),
        (
            "DSR, 1 of 96 x 45 x 60",
            layers.DSR(96),
            [torch.randn(1, 96, 45, 60, device=device, requires_grad=True)],
        ),
        ("DSRPooling, 16 from ResNet-18", layers.DSRPooling([256, 512]), maps(16, *stages[2:])),
        ("CLASS, 16 from ResNet-18", layers.CLASS([64, *R18]), maps(16, stages[0], *stages)),
    ):
        layer.to(device)
        forward = layer if len(inputs) == 1 else lambda *given, layer=layer: layer(given)
        both = with_backward(forward, inputs, torch.randn_like(forward(*inputs)))
        timings = time_in_turns([torch.no_grad()(partial(forward, *inputs)), both], device)
        yield {
            "Layer": label,
            "Forward": timings[0],
            "With backward": timings[1],
            "Peak": megabytes(peak_bytes(both, device)),
        }
