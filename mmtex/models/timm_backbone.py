"""Any timm model as a backbone."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from types import MappingProxyType
from typing import Any

import timm
import torch
import torch.nn.functional as F
from mmengine.model import BaseModule
from torch import Tensor, nn
from torch.nn.modules.module import register_module_parameter_registration_hook

from mmtex.checkpoints.sources import CHECKED, read_source
from mmtex.errors import UserError
from mmtex.progress import quiet_loggers

_OWN_WEIGHTS = MappingProxyType({"type": "Pretrained"})


class TimmBackbone(BaseModule):
    """Gives a timm model's stages as [B, C, H, W] maps at stride 4 or more.

    Unlike mmpretrain's wrapper, it downloads nothing until ``init_weights``, so that a trained
    model opens offline.

    Args:
        name: timm's name, with a tag to choose the weights: ``resnet18.tv_in1k``.
        image_size: The input's side, for models that are built for one size, such as ViT.
        init_cfg: By default the name's own weights. A ``checkpoint`` holds weights with timm's
            keys. None leaves them random.
        with_cp: Recompute activations in the backward pass, to save memory.
        norm_eval: Train with the pretrained statistics of the batch norms. Random weights have
            none, so it does nothing without an ``init_cfg``.
        normalise: Whether to standardise each map. By default it is done for models built on layer
            norm, whose stages are raw sums of residuals once timm has cut off the last norm.
        dense: For a segmenter. Maps are standardised pixel by pixel, so that they depend on nothing
            far away, and a transformer takes any size.
        **options: Passed to ``timm.create_model``, such as ``out_indices`` or ``drop_path_rate``.
    """

    _is_init: bool

    def __init__(
        self,
        name: str,
        image_size: int = 224,
        init_cfg: Mapping[str, Any] | None = _OWN_WEIGHTS,
        with_cp: bool = False,
        normalise: bool | None = None,
        norm_eval: bool = False,
        dense: bool = False,
        **options: Any,
    ) -> None:
        card = pretrained_cfg(name)
        super().__init__(init_cfg and dict(init_cfg))
        if self.init_cfg and "checkpoint" not in self.init_cfg:
            self.init_cfg["checkpoint"] = _own_weights(name, card)
        self.name, self.image_size, self.options = name, image_size, options
        self.norm_eval = norm_eval and bool(init_cfg)
        if card.fixed_input_size:
            options.setdefault("img_size", image_size)
            if dense:
                options.update(_for_any_size(name))
                options["img_size"] = card.input_size[1]  # Its own positions are resampled.
        self.mean, self.std = ([255 * x for x in values] for values in (card.mean, card.std))
        self.net = timm.create_model(name, features_only=True, **options)
        self.net.to(memory_format=torch.channels_last)
        if with_cp:
            self.net.set_grad_checkpointing()

        self.strides = self.net.feature_info.reduction()
        stem = getattr(self.net, "return_layers", {})
        if "act1" in stem and "maxpool" in self.net and "layer1" in self.net:
            stem["maxpool"], self.strides[0] = stem.pop("act1"), 4  # A ResNet's, after its pooling.
        parts = dict(self.net.named_modules())
        has_layer_norm = any(isinstance(part, nn.LayerNorm) for part in parts.values())
        self.normalise = has_layer_norm if normalise is None else normalise
        # A transformer normalises each token. A ConvNeXt pools first, so strong pixels count more.
        self.by_pixel = dense or any(name.endswith(".attn") for name in parts)
        # Patches of 14 pixels are made to cover 16, so that they lie on the other maps' grid.
        self.shrinks_images = dense and set(self.strides) == {14}

    def init_weights(self) -> None:
        if self.init_cfg and not self._is_init:
            source = self.init_cfg["checkpoint"].removeprefix(CHECKED)
            self.net.load_state_dict(self._converted(source))
        self._is_init = True

    def train(self, mode: bool = True) -> "TimmBackbone":
        super().train(mode)
        if self.norm_eval:
            for part in self.modules():
                if isinstance(part, nn.modules.batchnorm._BatchNorm):
                    part.eval()
        return self

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        channels_last = getattr(self.net, "output_fmt", None) == "NHWC"
        images, maps = images.contiguous(memory_format=torch.channels_last), []
        if self.shrinks_images:
            size = [(side + 15) // 16 * 14 for side in images.shape[2:]]
            images = F.interpolate(images, size, mode="bilinear")
        for x, stride in zip(self.net(images), self.strides, strict=True):
            x = x.permute(0, 3, 1, 2) if channels_last else x
            if stride < 4:
                x = F.max_pool2d(x, 4 // stride, ceil_mode=True)
            if self.normalise:
                x = x.permute(0, 2, 3, 1)
                shape = [int(side) for side in x.shape[3 if self.by_pixel else 1 :]]  # If traced.
                x = F.layer_norm(x, shape).permute(0, 3, 1, 2)
            maps.append(x)
        return tuple(maps)

    def _converted(self, source: str) -> dict[str, Tensor]:
        """The weights under this net's keys. timm knows each family's renamings and resizings."""
        overlay = {"state_dict": read_source(source).weights}
        try:
            with _watching_loads() as loaded:
                net = timm.create_model(
                    self.name, True, None, overlay, features_only=True, **self.options
                )
            if missing := [name for name, tensor in net.named_parameters() if tensor not in loaded]:
                raise RuntimeError(f"it lacks {len(missing)} tensors, such as {missing[0]}.")
        except (RuntimeError, KeyError) as error:
            reason = " ".join(str(error).split())[:300]
            raise UserError(
                f"{source} does not hold the weights of {self.name}: {reason}"
            ) from error
        return net.state_dict()


def _for_any_size(name: str) -> dict[str, bool]:
    """What makes this transformer take any size. ViTs and Swins have different words for it."""
    family = inspect.getmodule(timm.models.model_entrypoint(name))
    nets = [kind for kind in vars(family).values() if hasattr(kind, "forward_intermediates")]
    for option, value in (("dynamic_img_size", True), ("strict_img_size", False)):
        if any(option in inspect.signature(kind).parameters for kind in nets):
            return {option: value}
    raise UserError(f"{name} takes images of one size only, so it cannot segment. Choose another.")


@contextmanager
def _watching_loads() -> Iterator[set[Tensor]]:
    """Collect the parameters that get loaded into modules built meanwhile.

    timm loads leniently, and only logs what it missed or left over.
    """
    loaded: set[Tensor] = set()

    def watch(module: nn.Module, name: str, _: Any) -> None:
        def note(state: dict[str, Tensor], prefix: str, *_: Any) -> None:
            loaded.update([getattr(module, name)] if prefix + name in state else [])

        module._register_load_state_dict_pre_hook(note)

    with register_module_parameter_registration_hook(watch), quiet_loggers("timm.models._builder"):
        yield loaded


def pretrained_cfg(name: str) -> Any:
    """timm's record of a model's weights and preprocessing."""
    if not timm.is_model(name):
        nearest = get_close_matches(name, timm.list_pretrained(), n=3)
        hint = f" Did you mean {' or '.join(nearest)}?" if nearest else ""
        raise UserError(f"timm has no model called {name}.{hint}")
    try:
        return timm.get_pretrained_cfg(name) or timm.models.PretrainedCfg()
    except RuntimeError:
        tagged = ", ".join(timm.list_pretrained(f"{name.partition('.')[0]}.*")) or "none"
        raise UserError(f"timm has no weights called {name}. It has: {tagged}.") from None


def _own_weights(name: str, card: Any) -> str:
    if card.hf_hub_id:
        return "/".join(filter(None, ["hf:/", card.hf_hub_id, card.hf_hub_filename]))
    if card.url:
        return card.url
    raise UserError(f"timm has no weights for {name}. Pass --backbone-weights FILE, or none.")
