"""The edits to a config's model that have options of their own."""

from mmengine.config import Config

from mmtex.config.datasets import dataset_configs
from mmtex.errors import UserError


def set_backbone(cfg: Config, name: str) -> None:
    if cfg.model.get("backbone", {}).get("type") != "mmtex.TimmBackbone":
        raise UserError(
            f"--backbone needs a config with one timm backbone, such as `segmentation` or "
            f"`classification`. In {cfg.filename}, edit model.backbone."
        )
    cfg.model.backbone.name = name


def set_backbone_weights(cfg: Config, source: str) -> None:
    cfg.model.pop("pretrained", None)  # Stock configs' older spelling, which excludes init_cfg.
    backbone = cfg.model.backbone
    if "backbones" in backbone:
        raise UserError(
            "This model has two backbones, so --backbone-weights cannot name its weights."
        )
    backbone.pop("pretrained", None)
    backbone.init_cfg = None if source == "none" else {"type": "Pretrained", "checkpoint": source}


def set_crop_size(cfg: Config, side: int) -> None:
    """A segmenter has it twice: the pipeline crops to it, and the preprocessor pads to it."""
    pipelines = (
        dataset.get("pipeline", []) for dataset in dataset_configs(cfg, "train_dataloader")
    )
    crops = [step for pipeline in pipelines for step in pipeline if "crop_size" in step]
    if "decode_head" not in cfg.model or not crops:
        raise UserError(f"--crop-size is for segmenters that crop, and {cfg.filename} is not one.")
    for step in crops:
        step["crop_size"] = (side, side)
    preprocessor = cfg.model.get("data_preprocessor") or cfg.get("data_preprocessor") or {}
    if preprocessor.get("size"):
        preprocessor["size"] = (side, side)
