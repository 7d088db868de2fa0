"""Changes to the poolings that were tried, and that mmtex has no option for."""

from typing import Any

from mmengine.registry import MODELS
from torch import Tensor, nn

from mmtex.models import DSRPooling
from mmtex.models.poolings import Features, Pooling, Widths


@MODELS.register_module()
class Standardised(Pooling):
    """A pooling, then a batch norm that brings each feature's deviation to ``spread``."""

    def __init__(self, in_channels: Widths, pooling: dict[str, Any], spread: float = 1) -> None:
        super().__init__()
        self.pooling = MODELS.build({"in_channels": in_channels, **pooling})
        self.out_channels, self.spread = self.pooling.out_channels, spread
        self.norm = nn.BatchNorm1d(self.out_channels, affine=False)
        self.norm.running_var.zero_()  # After a short run, a start at 1 would drown histograms'.

    def pool(self, features: Features) -> Tensor:
        return self.norm(self.pooling.pool(features)) * self.spread


@MODELS.register_module()
class OpenDSRPooling(DSRPooling):
    """Its block starts with a last norm of scale one, so it is not the identity."""

    def init_weights(self) -> None:
        super().init_weights()
        nn.init.ones_(self.layer.dsr.expand.norm.weight)
