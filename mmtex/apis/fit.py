"""A classifier or a segmenter from a folder of images, in minutes."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from mmtex.config import frozen
from mmtex.config.datasets import set_groups
from mmtex.config.loading import CONFIG_SUFFIXES
from mmtex.datasets.custom.finding_labels import has_pixel_labels
from mmtex.devices import choose_device
from mmtex.errors import UserError
from mmtex.fitting.classifier import FitResult, fit_classifier
from mmtex.fitting.frozen import checked_data

if TYPE_CHECKING:
    from mmtex.fitting.segmenter import SegmenterFit


def fit(
    folder: str | Path,
    out: str | Path,
    *,
    task: Literal["classification", "segmentation"] | None = None,
    backbone: str | None = None,
    backbone_weights: str | Path | None = None,
    quick: bool = False,
    pooling: Literal["stages", "radam"] = "stages",
    groups: str | None = None,
    overwrite: bool = False,
    device: str | None = None,
) -> "FitResult | SegmenterFit":
    """Fit a model on a frozen backbone, as ``mmtex fit`` does.

    Args:
        folder: Holds images with masks, shapes or scribbles, or else images sorted by class.
        out: The model file to write.
        task: By default a segmenter if the folder has such labels, and otherwise a classifier.
        backbone: A timm name. By default ConvNeXt-T with DINOv2-S beside it.
        backbone_weights: A file or URL in place of that name's own weights, or of ConvNeXt-T's.
        quick: Use ConvNeXt-T alone, and look at less.
        pooling: A classifier's: the average of each stage, or RADAM.
        groups: A regular expression whose capture groups, or else its match, name each object.
            Images of one object stay in one fold. By default, subfolders of classes are objects;
            ``none`` turns that off. Copies and shots of one scene always stay together.
        overwrite: Replace ``out`` if it exists.
        device: Such as ``cpu`` or ``cuda:1``. By default a GPU, if there is one.
    """
    folder, out = Path(folder).expanduser().absolute(), Path(out).expanduser()
    chosen_device = choose_device(device)
    if out.suffix in (".safetensors", *CONFIG_SUFFIXES):
        raise UserError(f"--out {out} would hold a torch checkpoint. End its name in .pth.")
    if task not in (None, "classification", "segmentation"):
        raise UserError(f"task must be 'classification' or 'segmentation', not {task!r}.")
    segments = has_pixel_labels(folder) if task is None else task == "segmentation"
    if backbone is None and (quick or backbone_weights or pooling != "stages"):
        backbone = frozen.CONVNEXT
    if not segments:
        cfg = frozen.classifier_config(folder, backbone, quick, pooling)
    elif pooling == "stages":
        cfg = frozen.segmenter_config(folder, backbone)
    else:
        raise UserError(f"--pooling is for classifiers, and {folder} has masks. Leave it out.")
    if groups is not None:
        set_groups(cfg, groups)
    data = checked_data(cfg, out, overwrite, backbone_weights)
    if not segments:
        return fit_classifier(cfg, data, out, backbone_weights, chosen_device)
    from mmtex.fitting.segmenter import QUICK, USUAL, fit_segmenter  # Only this needs mmseg.

    return fit_segmenter(cfg, data, out, backbone_weights, chosen_device, QUICK if quick else USUAL)
