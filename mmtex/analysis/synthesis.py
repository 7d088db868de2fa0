"""Gatys et al., "Texture Synthesis Using Convolutional Neural Networks", NeurIPS 2015."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from mmtex.layers.levels import resized
from mmtex.progress import progress_bars

FeatureExtractor = Callable[[Tensor], Sequence[Tensor]]


def texture_layers(backbone: nn.Module) -> FeatureExtractor:
    """A VGG's conv1_1 to conv4_1, as in the DSR paper. Otherwise all stages but the last."""
    if not getattr(backbone, "name", "").startswith("vgg"):
        # A strided stem does not see a checkerboard, so the pixels' own statistics join in.
        return lambda image: [image, _slopes(image), *backbone(image)[:-1]]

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
    extract_features: FeatureExtractor, example: Tensor, iters: int, seed: int
) -> tuple[Tensor, list[float]]:
    """Turn noise into an image with the example's Gram matrices, by L-BFGS.

    Args:
        extract_features: RGB from 0 to 1, [1, 3, H, W] -> feature maps.
        example: Such an image.
        iters: How often to evaluate the loss.
        seed: For the noise.

    Returns:
        The image, and each time the Gram matrices' mean squared error, relative to their size.
    """
    with torch.no_grad():
        maps = extract_features(example)
    centres = [x.mean((2, 3), keepdim=True) for x in maps]
    targets = [_gram(x - centre) for x, centre in zip(maps, centres, strict=True)]
    canvas = _Canvas(example, seed)
    optimiser = torch.optim.LBFGS(
        canvas.parameters(),
        max_iter=iters,
        max_eval=iters,
        tolerance_grad=0,
        tolerance_change=0,
        history_size=30,
        line_search_fn="strong_wolfe",  # At a fixed rate, some textures diverge.
    )
    errors: list[float] = []

    def loss() -> Tensor:
        optimiser.zero_grad()
        image = canvas()
        gaps = [
            (_gram(x - centre) - target).square().sum() / target.square().sum().clamp(min=1e-12)
            for x, centre, target in zip(
                extract_features(image.clamp(0, 1)), centres, targets, strict=True
            )
        ]
        error = torch.stack(gaps).mean()
        errors.append(error.item())
        # As a sum over pixels: torch's L-BFGS ignores curvature below an absolute threshold.
        total = error * image.numel() + (image - image.clamp(0, 1)).square().sum()
        total.backward()
        bars.advance(task)
        return total

    with progress_bars() as bars:
        task = bars.add_task("Synthesizing", total=iters)
        optimiser.step(loss)
    return canvas().detach().clamp(0, 1), errors


class _Canvas(nn.Module):
    """An image as a pyramid of noise in the example's colours, so large shapes form as soon as
    small ones do."""

    def __init__(self, example: Tensor, seed: int) -> None:
        super().__init__()
        self.size, self.mean = example.shape[2:], example.mean((2, 3), keepdim=True)
        variances, axes = torch.linalg.eigh(_gram(example - self.mean))
        self.colours = (axes * variances.clamp(min=0).sqrt()).view(3, 3, 1, 1)
        generator = torch.Generator().manual_seed(seed)
        sizes = ([side >> level for side in self.size] for level in range(4))
        self.levels = nn.ParameterList(
            torch.randn(1, 3, *size, generator=generator).to(example) / 4 for size in sizes
        )

    def forward(self) -> Tensor:
        finest, *others = (resized(level, self.size) for level in self.levels)
        return self.mean + nn.functional.conv2d(finest / 2 + sum(others), self.colours)


def _slopes(image: Tensor) -> Tensor:
    return torch.cat([image.diff(dim=2)[..., 1:], image.diff(dim=3)[..., 1:, :]], 1)


def _gram(maps: Tensor) -> Tensor:
    pixels = maps[0].flatten(1)
    return pixels @ pixels.T / pixels.shape[1]
