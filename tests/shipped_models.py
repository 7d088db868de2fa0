"""Building the shipped models, and a batch for them."""

import re

import torch
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import MODELS, init_default_scope
from mmengine.structures import PixelData
from mmpretrain.structures import DataSample
from mmseg.structures import SegDataSample

from mmtex.apis import shipped_configs

# One data set for each kind of model. test_shipped_configs shows that the others add no kind.
DISTINCT = [
    name for name in shipped_configs() if re.search("_(fmd|cub|ade20k|camvid|mosaics)$", name)
]
DISTINCT += ["dsrnet_r18_gtos", "classification", "segmentation"]


def build(cfg):
    init_default_scope(cfg.default_scope)
    if "head" in cfg.model:
        cfg.model.head.num_classes = 2
    elif cfg.model.decode_head.num_classes is None:
        cfg.model.decode_head.num_classes = 3
    return revert_sync_batchnorm(MODELS.build(cfg.model))


def batch(cfg, count=2, side=32):
    """Normalised images, and their data samples."""
    if cfg.default_scope == "mmseg":
        masks = torch.randint(3, (count, 1, side // 8, side // 8))
        masks = masks.repeat_interleave(8, 2).repeat_interleave(8, 3)
        samples = [SegDataSample(gt_sem_seg=PixelData(data=mask)) for mask in masks]
    else:
        samples = [DataSample().set_gt_label(number % 2) for number in range(count)]
    return torch.randn(count, 3, side, side), samples


def loss_of(model, images, samples):
    return model.parse_losses(model(images, samples, "loss"))[0]
