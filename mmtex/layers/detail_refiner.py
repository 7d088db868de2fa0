"""Sharpening a segmenter's coarse logits by the image."""

from collections import OrderedDict

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmtex.layers.levels import check_levels
from mmtex.layers.pointwise import NormLayer
from mmtex.ops.arguments import check_window
from mmtex.ops.gated_upsample import bilinear_weights, gated_upsample, neighbour_distances


class DetailRefiner(nn.Module):
    """Logits [B, K, h, w] -> [B, K, r h, r w]. When new it is bilinear enlargement::

        guide  = two convolutions of the image + the backbone's finest map
        gate   = each fine pixel takes the logits of the cells whose keys are near its query
        detail = two convolutions of the guide + the head's features
        out    = gate + detail

    r is odd, so every coarse cell's centre is also a fine pixel's. Resizing a new refiner's output
    to the image then gives exactly what resizing its input would.

    Args:
        out_channels: K.
        head_channels: The width of the features that the logits were made from.
        fine_channels: The width of the backbone's finest map.
        factor: r.
        channels: The width of the guide and of the detail branch.
        gate: Without it, the logits are enlarged bilinearly.
        key_channels: The width of the gate's queries and keys.
        kernel_size: The gate's window, in cells.
        detail: Whether to add the detail branch.
        image_channels: The image's.
        align_corners: As the logits are resized to the image. If so, the output ends at the centres
            of the outer cells, and has r (h - 1) + 1 rows.
        norm_layer: Makes a norm from a number of channels.
    """

    identity_when_new = True

    def __init__(
        self,
        out_channels: int,
        head_channels: int,
        fine_channels: int,
        factor: int = 3,
        channels: int = 16,
        *,
        gate: bool = True,
        key_channels: int = 8,
        kernel_size: int = 3,
        detail: bool = True,
        image_channels: int = 3,
        align_corners: bool = False,
        norm_layer: NormLayer = nn.BatchNorm2d,
    ) -> None:
        super().__init__()
        check_window("factor", factor)
        check_window("kernel_size", kernel_size)
        if kernel_size < 3 or not (gate or detail):
            raise ValueError("A refiner needs gate or detail, and a kernel_size of at least 3.")
        self.in_channels = (out_channels, head_channels, fine_channels, image_channels)
        self.factor, self.align_corners = factor, align_corners
        self.stem = nn.Sequential(
            _normed(nn.Conv2d(image_channels, channels, 4, 2, 1, bias=False), norm_layer),
            nn.Conv2d(channels, channels, 3, padding=1, bias=False),
        )
        self.fine = nn.Conv2d(fine_channels, channels, 1, bias=False)
        self.guide_norm = norm_layer(channels)
        self.context = _normed(nn.Conv2d(head_channels, channels, 1, bias=False), norm_layer)
        self.gate = _Gate(channels, key_channels, factor, kernel_size) if gate else None
        self.detail = None
        if detail:
            mix = _normed(nn.Conv2d(2 * channels, channels, 3, padding=1, bias=False), norm_layer)
            self.detail = nn.Sequential(
                OrderedDict(mix=mix, out=nn.Conv2d(channels, out_channels, 1, bias=False))
            )
        self.init_weights()

    def init_weights(self) -> None:
        """Make it the identity. The zeroed layers get a gradient from the first step on."""
        if self.gate is not None:
            nn.init.zeros_(self.gate.key.weight)
        if self.detail is not None:
            nn.init.zeros_(self.detail.get_parameter("out.weight"))

    def forward(self, logits: Tensor, features: Tensor, finest: Tensor, image: Tensor) -> Tensor:
        """
        Args:
            logits: [B, K, h, w].
            features: What the head made them from, [B, head_channels, h, w].
            finest: The backbone's finest map, of any size.
            image: The normalised input, of any size.
        """
        check_levels("DetailRefiner", [logits, features, finest, image], self.in_channels)
        height, width = (side * self.factor for side in logits.shape[2:])
        image = image.contiguous(memory_format=torch.channels_last)
        guide = self.stem(self._fitted(image, 2 * height, 2 * width, 2 * self._margin))
        guide = guide + self._fitted(self.fine(finest), height, width, self._margin)
        guide, context = self.guide_norm(guide).relu(), self.context(features)
        out = self._enlarged(logits) if self.gate is None else self.gate(logits, guide, context)
        if self.detail is not None:
            out = out + self.detail(torch.cat([guide, self._enlarged(context)], 1))
        return F.pad(out, [-self._margin] * 4) if self._margin else out

    @property
    def _margin(self) -> int:
        """With aligned corners, half of each outer cell lies beyond the image."""
        return self.factor // 2 if self.align_corners else 0

    def _enlarged(self, maps: Tensor) -> Tensor:
        return F.interpolate(maps, [side * self.factor for side in maps.shape[2:]], mode="bilinear")

    def _fitted(self, maps: Tensor, height: int, width: int, margin: int) -> Tensor:
        size = height - 2 * margin, width - 2 * margin
        maps = F.interpolate(maps, size, mode="bilinear", align_corners=self.align_corners)
        return F.pad(maps, [margin] * 4, mode="replicate") if margin else maps


class _Gate(nn.Module):
    """Its weights are the bilinear ones, plus what the keys change in a softmax over the cells."""

    bilinear: Tensor

    def __init__(self, channels: int, key_channels: int, factor: int, kernel_size: int) -> None:
        super().__init__()
        self.factor = factor
        self.query = nn.Conv2d(channels, key_channels, 1)
        self.key = nn.Conv2d(2 * channels, key_channels, 1, bias=False)
        # A Gaussian of this width is close to the bilinear weights, but shuts out no cell.
        along_axis = -2.5 * neighbour_distances(factor, kernel_size).float() ** 2
        self.bias = nn.Parameter(along_axis[:, None, :, None] + along_axis[None, :, None, :])
        bilinear = bilinear_weights(factor, kernel_size).float()
        self.register_buffer("bilinear", bilinear, persistent=False)

    def forward(self, logits: Tensor, guide: Tensor, context: Tensor) -> Tensor:
        key = self.key(torch.cat([F.avg_pool2d(guide, self.factor), context], 1))
        without_keys = self.bias.flatten(2).softmax(2).view_as(self.bias)
        return gated_upsample(
            self.query(guide), key, logits, self.bias, self.bilinear - without_keys
        )


def _normed(conv: nn.Conv2d, norm_layer: NormLayer) -> nn.Sequential:
    return nn.Sequential(
        OrderedDict(conv=conv, norm=norm_layer(conv.out_channels), act=nn.ReLU(inplace=True))
    )
