"""DSR inside a backbone that gives no feature map to put a neck on, such as a ViT."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any, Literal

import torch
from mmengine.registry import MODELS
from torch import Tensor, nn

from mmtex.models.dsr_plugin import DSR


def WithDSR(backbone_type: str, dsr: dict[str, Any], **options: Any) -> nn.Module:
    """Build a backbone and run DSR after one of its parts. Its checkpoint keys stay as they are::

        backbone=dict(
            type="mmtex.WithDSR",
            backbone_type="VisionTransformer",
            dsr=dict(after="layers.10", in_channels=768, layout="tokens", extra_tokens=1),
        )

    Args:
        backbone_type: The backbone's own ``type``.
        dsr: The arguments of `InnerDSR`.
        **options: The backbone's own.
    """
    backbone = MODELS.build({"type": backbone_type, **options})
    backbone.dsr = block = InnerDSR(**dsr)
    # Methods and partials follow a copy of the model, where closures would serve the original.
    backbone.register_forward_pre_hook(block.note_image_size)
    backbone.get_submodule(block.after).register_forward_hook(block.refine)
    backbone.init_weights = partial(_initialise, backbone)
    return backbone


def _initialise(backbone: Any) -> None:
    type(backbone).init_weights(backbone)
    backbone.dsr.init_weights()  # Some backbones reset every norm that they hold.


class InnerDSR(DSR):
    """DSR on the output of a part of a backbone, or on the first of its outputs.

    Args:
        after: The part's name in the backbone.
        in_channels: The output's width.
        layout: ``NCHW``, ``NHWC``, or ``tokens`` for [B, extra_tokens + rows * columns, C].
        stride: For tokens, the pixels from one to the next.
        extra_tokens: How many class tokens and the like come first. They pass unchanged.
        **options: Those of the `DSR` plugin.
    """

    _is_loaded = False

    def __init__(
        self,
        after: str,
        in_channels: int,
        layout: Literal["NCHW", "NHWC", "tokens"] = "NCHW",
        stride: int = 16,
        extra_tokens: int = 0,
        **options: Any,
    ) -> None:
        if layout not in ("NCHW", "NHWC", "tokens"):
            raise ValueError(f"layout must be 'NCHW', 'NHWC' or 'tokens', got {layout!r}.")
        super().__init__(in_channels, **options)
        self.after, self.layout, self.stride, self.extra = after, layout, stride, extra_tokens

    def init_weights(self) -> None:
        if not self._is_loaded:  # The backbone's pretrained weights may include this block's.
            super().init_weights()

    def _load_from_state_dict(self, state: dict[str, Tensor], prefix: str, *rest: Any) -> None:
        self._is_loaded |= f"{prefix}expand.norm.weight" in state
        super()._load_from_state_dict(state, prefix, *rest)

    def note_image_size(self, _: nn.Module, inputs: Sequence[Tensor]) -> None:
        self._image_size = inputs[0].shape[-2:]

    def refine(self, part: nn.Module, inputs: Any, output: Any) -> Any:
        if not isinstance(output, Tensor):
            return type(output)([self.refine(part, inputs, output[0]), *output[1:]])
        if self.layout == "NCHW":
            return self(output)
        if self.layout == "NHWC":
            return self(output.movedim(3, 1)).movedim(1, 3)
        patches = output[:, self.extra :]
        if (grid := token_grid(patches.shape[1], self._image_size, self.stride)) is None:
            raise ValueError(
                f"DSR needs one token for every {self.stride} pixels each way, but {self.after} "
                f"gave {patches.shape[1]} for {list(self._image_size)}. Are some masked out?"
            )
        maps = self(patches.unflatten(1, grid).movedim(3, 1))
        return torch.cat([output[:, : self.extra], maps.flatten(2).movedim(1, 2)], 1)


def token_grid(count: int, image_size: Sequence[int], stride: int) -> tuple[int, int] | None:
    """The rows and columns of ``count`` patches. Backbones differ in which way they round."""
    sides = [(-(-side // stride), side // stride) for side in image_size]
    return next(((h, w) for h, w in product(*sides) if h * w == count), None)
