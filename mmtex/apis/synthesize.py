"""Making a new image of a photograph's texture."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

from mmtex.analysis.synthesis import match_texture, texture_layers
from mmtex.atomic import replacing
from mmtex.datasets.custom.scaling import find_scaling
from mmtex.datasets.io.images import read_image
from mmtex.datasets.overlays import shrunk
from mmtex.devices import choose_device
from mmtex.errors import UserError
from mmtex.inference.stored_model import load_model
from mmtex.models.timm_backbone import TimmBackbone, pretrained_cfg
from mmtex.outputs import require_writable

SMALLEST = 32  # Pixels: one cell of a backbone's last stage.


@dataclass(frozen=True)
class SynthesisResult:
    """
    Attributes:
        image: The file that was written.
        first_error: The noise's Gram matrices' squared error, relative to the photograph's own.
        error: The result's.
    """

    image: Path
    first_error: float
    error: float


def synthesize(
    image: str | Path,
    out: str | Path,
    *,
    model: str | Path | None = None,
    backbone: str = "vgg19.tv_in1k",
    backbone_weights: str | Path | None = None,
    size: int = 256,
    iters: int = 512,
    seed: int = 0,
    overwrite: bool = False,
) -> SynthesisResult:
    """Synthesize a texture from noise, as ``mmtex synthesize`` does.

    Args:
        image: The photograph.
        out: The image file to write.
        model: A trained classifier, such as a DSRNet, whose backbone to use.
        backbone: Otherwise, a timm name.
        backbone_weights: A file or URL in place of that name's own weights.
        size: The photograph is scaled down to this longer side, and the result has its shape. A
            backbone that is built for one size gets its middle square at that size.
        iters: How often L-BFGS evaluates the loss.
        seed: For the noise.
        overwrite: Replace ``out`` if it exists.
    """
    out = Path(out).expanduser()
    require_writable(out, overwrite, [Path(image).expanduser(), model, backbone_weights])
    if (kind := Image.registered_extensions().get(out.suffix.lower())) not in Image.SAVE:
        raise UserError(f"--out {out} must end like an image, as in .png.")
    if iters < 1 or size < SMALLEST:
        raise UserError(f"--iters must be at least 1, and --size at least {SMALLEST}.")
    (pixels,) = shrunk(_photograph(Path(image).expanduser()), side=size)
    if min(pixels.shape[:2]) < SMALLEST:
        raise UserError(f"{image} is under {SMALLEST} pixels on one side at --size {size}.")

    if model and backbone_weights:
        raise UserError("--model has its own weights. Leave out --backbone-weights.")
    network = _trained_backbone(model) if model else _plain_backbone(backbone, backbone_weights)
    if pretrained_cfg(network.name).fixed_input_size:
        pixels = np.asarray(ImageOps.fit(Image.fromarray(pixels), (network.image_size,) * 2))
    device = choose_device()
    layers = texture_layers(network.to(device).requires_grad_(False).eval())
    mean, std = (torch.tensor(x, device=device).view(3, 1, 1) for x in (network.mean, network.std))

    def features(rgb: Tensor) -> Any:
        return layers(((rgb * 255 - mean) / std).contiguous(memory_format=torch.channels_last))

    example = torch.tensor(pixels, device=device).permute(2, 0, 1).unsqueeze(0).contiguous() / 255
    result, errors = match_texture(features, example, iters, seed)
    with replacing(out) as partial:
        pixels = (result[0] * 255).round().byte().permute(1, 2, 0).cpu().numpy()
        Image.fromarray(pixels).save(partial, kind)
    return SynthesisResult(out, errors[0], min(errors))


def _photograph(path: Path) -> np.ndarray:
    """It is its own training set, and so gives its own range."""
    return read_image(path, find_scaling(path.parent, [str(path)]))


def _plain_backbone(name: str, weights: str | Path | None) -> Any:
    source = {} if weights is None else {"checkpoint": str(weights)}
    init_cfg = None if weights == "none" else {"type": "Pretrained", **source}
    backbone = TimmBackbone(name, init_cfg=init_cfg)
    backbone.init_weights()
    return backbone


def _trained_backbone(model: str | Path) -> Any:
    if not isinstance(backbone := load_model(model).module.backbone, TimmBackbone):
        raise UserError(f"--model {model} must be a classifier on an mmtex.TimmBackbone.")
    return backbone
