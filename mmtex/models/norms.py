"""From OpenMMLab's ``norm_cfg`` to the ``norm_layer`` that the layers take."""

from typing import Any

from mmcv.cnn import build_norm_layer

from mmtex.layers.pointwise import NormLayer


def norm_layer(norm_cfg: dict[str, Any] | None) -> NormLayer:
    """SyncBN by default: it suits a few images on each GPU, and is plain BN in one process."""
    return lambda channels: build_norm_layer(norm_cfg or {"type": "SyncBN"}, channels)[1]
