"""DSR inside a backbone's blocks."""

from typing import Any

from mmtex import layers
from mmtex.models.norms import norm_layer


class DSR(layers.DSR):
    """The DSR block as a backbone plugin. It is the identity when new::

        plugins=[dict(cfg=dict(type="mmtex.DSR"), position="after_conv2", stages=(0, 0, 0, 1))]

    Args:
        in_channels: The width of the map; the backbone passes it.
        norm_cfg: The norm; SyncBN by default.
        **options: Those of `mmtex.layers.DSR`.
    """

    _abbr_ = "dsr"  # Its name in checkpoints.

    def __init__(
        self, in_channels: int, norm_cfg: dict[str, Any] | None = None, **options: Any
    ) -> None:
        super().__init__(in_channels, norm_layer=norm_layer(norm_cfg), **options)
