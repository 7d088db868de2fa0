"""A ResNet that trains its last stage alone, and computes the others once for each image."""

import hashlib
import os
from pathlib import Path
from typing import Any

import torch
from mmengine.registry import MODELS
from torch import Tensor

from mmtex.models import TimmBackbone


@MODELS.register_module()
class CachedResNet(TimmBackbone):
    """Gives what a frozen ResNet would. The cache takes 2.2 MB for each 224-pixel view."""

    def __init__(self, name: str, cache: str, **options: Any) -> None:
        super().__init__(name, **options)
        self.cache = Path(cache)
        self.cache.mkdir(parents=True, exist_ok=True)
        self.net.requires_grad_(False).layer4.requires_grad_(True)

    def train(self, mode: bool = True) -> "CachedResNet":
        super().train(mode)
        for name, part in self.net.items():
            if name != "layer4":
                part.eval()
        return self

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        if not images.any():  # The classifier is asking for the widths, before weights are loaded.
            return super().forward(images)
        with torch.autocast(images.device.type, enabled=False):  # Testing shares the cache.
            maps = [torch.cat(x) for x in zip(*map(self._frozen_maps, images), strict=True)]
        return (*maps, self.net.layer4(maps[-1]))

    def _frozen_maps(self, image: Tensor) -> list[Tensor]:
        net, digest = self.net, hashlib.sha1()
        for tensor in (net.conv1.weight, image):
            digest.update(tensor.detach().cpu().contiguous().numpy())
        path = self.cache / f"{digest.hexdigest()}.pth"
        if path.exists():
            return torch.load(path, map_location=image.device, mmap=True)
        pixels = image[None].contiguous(memory_format=torch.channels_last)
        maps = [net.maxpool(net.act1(net.bn1(net.conv1(pixels))))]
        for stage in (net.layer1, net.layer2, net.layer3):
            maps.append(stage(maps[-1]))
        torch.save(maps, partial := path.with_suffix(f".{os.getpid()}"))
        partial.replace(path)
        return maps
