"""Classification necks: each turns a backbone's maps into one vector."""

from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from mmengine.model import BaseModule, ModuleList
from mmengine.registry import MODELS
from torch import Tensor

from mmtex import layers
from mmtex.layers.levels import global_average
from mmtex.models.norms import norm_layer

Widths = int | Sequence[int]
Features = Tensor | Sequence[Tensor]
_BN = {"type": "BN"}  # A classifier's batch is large enough on each GPU.


def last_widths(in_channels: Widths, count: int) -> list[int]:
    if count < 1:
        raise ValueError(f"taps must be at least 1, got {count}.")
    return [in_channels] if isinstance(in_channels, int) else list(in_channels[-count:])


def last_maps(features: Features, count: int) -> list[Tensor]:
    return [features] if isinstance(features, Tensor) else list(features[-count:])


class Pooling(BaseModule):
    """A neck in the role of ``GlobalAveragePooling``: maps -> ``([B, out_channels],)``.

    ``in_channels`` is the width of the backbone's last map, or those of its last several.
    """

    takes_all_widths: ClassVar = True
    out_channels: int

    def pool(self, features: Features) -> Tensor:
        raise NotImplementedError

    def forward(self, features: Features) -> tuple[Tensor]:
        return (self.pool(features),)


class CLASSPooling(Pooling):
    """CLASSNet's aggregation: the last map's average, and CLASS's histograms.

    Args:
        in_channels: The width of each of the backbone's maps.
        taps: How many of the last maps CLASS compares, at most.
        average: Whether to put the average first. Without it, this can stand beside a pooling that
            has one.
        gain: Stretches the histograms away from a flat one. Unstretched, they vary too little
            beside the average for the classifier to use them. It is stored with the weights.
        norm_cfg: The norm ahead of the histograms.
        **options: Those of `mmtex.layers.CLASS`.
    """

    def __init__(
        self,
        in_channels: Sequence[int],
        taps: int = 5,
        average: bool = True,
        norm_cfg: dict[str, Any] | None = None,
        gain: float = 4.0,
        **options: Any,
    ) -> None:
        super().__init__()
        widths, self.average = last_widths(in_channels, taps), average
        self.layer = layers.CLASS(widths, norm_layer=norm_layer(norm_cfg or _BN), **options)
        self.out_channels = self.layer.out_channels + (widths[-1] if average else 0)
        self.register_buffer("gain", torch.tensor(float(gain)))

    def _load_from_state_dict(self, state: dict[str, Tensor], prefix: str, *rest: Any) -> None:
        if f"{prefix}layer.histogram.centres" in state:  # Format 1 stored no gain, and used none.
            state.setdefault(f"{prefix}gain", torch.tensor(1.0))
        super()._load_from_state_dict(state, prefix, *rest)

    def pool(self, features: Features) -> Tensor:
        maps = last_maps(features, len(self.layer.in_channels))
        flat = 1 / self.layer.histogram.centres.shape[1]
        histograms = (flat + self.gain * (self.layer(maps) - flat)).to(maps[-1].dtype)
        return torch.cat([global_average(maps[-1]), histograms], 1) if self.average else histograms


class DSRPooling(Pooling):
    """DSRNet's aggregation: feature pool, DSR and average, plus the spatial order branch.

    Args:
        in_channels: The width of each of the backbone's maps.
        taps: How many of the last maps enter the feature pool, at most.
        norm_cfg: The block's norm.
        **options: Those of `mmtex.layers.DSRPooling`.
    """

    def __init__(
        self,
        in_channels: Widths,
        taps: int = 2,
        norm_cfg: dict[str, Any] | None = None,
        **options: Any,
    ) -> None:
        super().__init__()
        widths = last_widths(in_channels, taps)
        self.layer = layers.DSRPooling(widths, norm_layer=norm_layer(norm_cfg or _BN), **options)
        self.out_channels = self.layer.out_channels

    def pool(self, features: Features) -> Tensor:
        return self.layer(last_maps(features, len(self.layer.in_channels)))


class ConcatPooling(Pooling):
    """Several poolings side by side, their vectors concatenated.

    Args:
        in_channels: Passed to each pooling that names none.
        poolings: Their configs.
    """

    def __init__(self, in_channels: Widths, poolings: Sequence[dict[str, Any]]) -> None:
        super().__init__()
        self.poolings = ModuleList(
            MODELS.build({"in_channels": in_channels, **pooling}) for pooling in poolings
        )
        self.out_channels = sum(pooling.out_channels for pooling in self.poolings)

    def pool(self, features: Features) -> Tensor:
        return torch.cat([pooling.pool(features) for pooling in self.poolings], 1)


class _LastMapPooling(Pooling):
    LAYER: ClassVar[type]

    def __init__(self, in_channels: Widths, **options: Any) -> None:
        super().__init__()
        self.layer = self.LAYER(*last_widths(in_channels, 1), **options)
        self.out_channels = self.layer.out_channels

    def pool(self, features: Features) -> Tensor:
        return self.layer(*last_maps(features, 1))


class AveragePooling(_LastMapPooling):
    """`mmtex.layers.AveragePooling` of the last map, with its arguments."""

    LAYER = layers.AveragePooling


class BilinearPooling(_LastMapPooling):
    """`mmtex.layers.BilinearPooling` of the last map, with its arguments."""

    LAYER = layers.BilinearPooling


class DeepTENPooling(_LastMapPooling):
    """`mmtex.layers.DeepTENPooling` of the last map, with its arguments."""

    LAYER = layers.DeepTENPooling


class DEPPooling(_LastMapPooling):
    """`mmtex.layers.DEPPooling` of the last map, with its arguments."""

    LAYER = layers.DEPPooling


class HistNetPooling(_LastMapPooling):
    """`mmtex.layers.HistNetPooling` of the last map, with its arguments."""

    LAYER = layers.HistNetPooling


class _StagesPooling(Pooling):
    LAYER: ClassVar[type]

    def __init__(self, in_channels: Widths, taps: int = 5, **options: Any) -> None:
        super().__init__()
        self.layer = self.LAYER(last_widths(in_channels, taps), **options)
        self.out_channels = self.layer.out_channels

    def pool(self, features: Features) -> Tensor:
        return self.layer(last_maps(features, len(self.layer.in_channels)))


class StagePooling(_StagesPooling):
    """`mmtex.layers.StagePooling` of the last ``taps`` maps, with its arguments."""

    LAYER = layers.StagePooling


class RADAMPooling(_StagesPooling):
    """`mmtex.layers.RADAMPooling` of the last ``taps`` maps, with its arguments."""

    LAYER = layers.RADAMPooling
