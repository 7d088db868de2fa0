"""Gatys et al., "Texture Synthesis Using Convolutional Neural Networks", NeurIPS 2015."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from mmtex.progress import progress_bars

Describer = Callable[[Tensor], Sequence[Tensor]]
RATE = 0.1  # The DSR paper's.


def texture_layers(backbone: nn.Module) -> Describer:
    """A VGG's conv1_1 to conv4_1, as in the DSR paper. Otherwise all stages but the last."""
    if not getattr(backbone, "name", "").startswith("vgg"):
        return lambda image: (maps := backbone(image))[: max(len(maps) - 1, 1)]

    def first_of_each_block(x: Tensor) -> list[Tensor]:
        maps, wanted = [], True
        for layer in backbone.get_submodule("net").children():
            x = layer(x)
            if wanted and isinstance(layer, nn.ReLU):
                maps.append(x)
                if len(maps) == 4:
                    break
            wanted = isinstance(layer, nn.MaxPool2d) or (wanted and not isinstance(layer, nn.ReLU))
        return maps

    return first_of_each_block


def match_texture(
    describe: Describer, example: Tensor, iters: int, seed: int
) -> tuple[Tensor, list[float]]:
    """Turn noise into an image with the example's Gram matrices, by L-BFGS.

    Args:
        describe: RGB from 0 to 1, [1, 3, H, W] -> feature maps.
        example: Such an image.
        iters: How many steps to take.
        seed: For the noise.

    Returns:
        The image, and at each step the Gram matrices' mean squared error, relative to their size.
    """
    with torch.no_grad():
        targets = [_gram(x) for x in describe(example)]
    noise = torch.randn(example.shape, generator=torch.Generator().manual_seed(seed))
    image = (example.mean((2, 3), keepdim=True) + noise.to(example) / 20).requires_grad_()
    optimiser = torch.optim.LBFGS(
        [image], RATE, iters, max_eval=iters, tolerance_grad=0, tolerance_change=0, history_size=30
    )
    errors: list[float] = []
    best = image.detach().clone()

    def loss() -> Tensor:
        optimiser.zero_grad()
        shown = image.clamp(0, 1)
        gaps = [
            (_gram(x) - target).square().sum() / target.square().sum().clamp(min=1e-12)
            for x, target in zip(describe(shown), targets, strict=True)
        ]
        error = torch.stack(gaps).mean()
        errors.append(error.item())
        if errors[-1] <= min(errors):  # With no line search, a step can overshoot.
            best.copy_(shown.detach())
        # As a sum over pixels: torch's L-BFGS ignores curvature below an absolute threshold.
        total = error * image.numel() + (image - shown).square().sum()
        total.backward()
        bars.advance(task)
        return total

    with progress_bars() as bars:
        task = bars.add_task("Synthesizing", total=iters)
        optimiser.step(loss)
    return best, errors


def _gram(maps: Tensor) -> Tensor:
    pixels = maps[0].flatten(1)
    return pixels @ pixels.T / pixels.shape[1]
