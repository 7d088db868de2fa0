"""A segmenter from a few masks: a frozen backbone, and a light head with its refiner."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from mmengine.config import Config

from mmtex.checkpoints.held_out import HeldOut
from mmtex.checkpoints.provenance import Provenance
from mmtex.datasets import LoadAnnotations, LoadImageFromFile
from mmtex.datasets.feature_crops import View
from mmtex.datasets.specks import find_speck_limits
from mmtex.engine.batches import keeping_random_state
from mmtex.engine.frozen_training import train_on_views
from mmtex.errors import UserError
from mmtex.evaluation.mask_scores import MaskScores, class_areas, region_counts
from mmtex.fitting.appearances import learn_familiarity
from mmtex.fitting.frozen import CheckedData, frozen_model, save_fitted
from mmtex.fitting.views import compute_views
from mmtex.inference.mode import inferring
from mmtex.inference.segmenting import segment
from mmtex.inference.stored_model import StoredModel
from mmtex.progress import progress
from mmtex.wording import counted

FEWEST_SCORED = 4  # Images, however large they are.
# With no held-out images of the folder's own, one of this many folds is held out for this share of
# the steps. It is then scored, and joins the training.
FOLDS, SHARE_BEFORE_SCORING = 3, 0.55


class Effort(NamedTuple):
    """
    Attributes:
        pixels: How many the backbone looks at for training.
        steps: Of training.
        scored_pixels: How many held-out ones are predicted.
    """

    pixels: float
    steps: int
    scored_pixels: float


USUAL, QUICK = Effort(8e6, 900, 4e6), Effort(3e6, 360, 1e6)


@dataclass(frozen=True)
class SegmenterFit:
    """
    Attributes:
        model: The file that was written.
        classes: Their names.
        images: How many the model was fitted on.
        images_in_folder: How many there were to choose from.
        scores: On held-out images if there are any, and otherwise on the training images.
        method: Which images those are, and what predicted them, in words.
        caveat: How the folder was read, and what was left out.
        false_alarms: The share of images like these that ``predict`` may mark as unfamiliar.
    """

    model: Path
    classes: list[str]
    images: int
    images_in_folder: int
    scores: MaskScores
    method: str
    caveat: str
    false_alarms: float | None


@keeping_random_state()
def fit_segmenter(
    cfg: Config,
    data: CheckedData,
    out: Path,
    backbone_weights: str | Path | None,
    device: torch.device,
    effort: Effort,
) -> SegmenterFit:
    train, classes = data.train, list(data.train.metainfo["classes"])
    if data.test is not None and not any(data.test.classes_shown()):
        raise UserError(
            f"The held-out images of {train.root} have no labelled pixel. Label them, or move "
            "them away."
        )
    model = frozen_model(cfg, classes, out, backbone_weights, device)
    model.palette, model.scaling = train.metainfo["palette"], train.scaling
    views, groups = compute_views(model, train, effort.pixels), train.find_groups()

    def trained(model: StoredModel, views: Sequence[View], steps: int) -> StoredModel:
        images = counted(len({view.source for view in views}), "image")
        with progress(f"Training on {images}", steps) as advance:
            network = train_on_views(model.module, cfg, views, train.metainfo, steps, advance)
        return replace(model, module=network)

    held = np.flatnonzero(train.deal_folds(groups, FOLDS) == 0).tolist() if not data.test else []
    model.speck_limits = find_speck_limits(train, held)
    if held:
        first_steps = round(SHARE_BEFORE_SCORING * effort.steps)
        first_views = [view for view in views if view.source not in held]
        model = trained(model, first_views, first_steps)
        masks, scores = _score(model, train, held, groups.numbers, effort.scored_pixels)
        model = trained(model, views, effort.steps - first_steps)
        others = counted(len({view.source for view in first_views}), "other image")
        method = (
            f"an earlier model, which had trained on {others}. The saved model went on to learn "
            "from the held-out ones too, so it is usually better"
        )
        method += f". They were drawn from {groups}" if groups.rule else ""
    else:
        model, scored = trained(model, views, effort.steps), data.test or train
        units = (data.test.find_groups() if data.test else groups).numbers
        masks, scores = _score(model, scored, range(len(scored)), units, effort.scored_pixels)
        scores = replace(scores, is_held_out=data.test is not None)
        method = "the folder's own held-out images" if data.test else "the training images"

    # A report predicts the folder's own test images itself, unless all of them are here.
    if held or (data.test is not None and len(masks) == len(data.test)):
        subset = "train" if held else "test"
        model.held_out = HeldOut(
            subset=subset,
            digest=data.digests[subset],
            images=list(masks),
            groups=scores.groups.tolist(),
            method=method,
            masks=list(masks.values()),
        )
    model.familiarity = learn_familiarity(model, train, views, groups.numbers, effort.pixels)
    seen = data.training_set.images[sorted({view.source for view in views})]
    model.provenance = Provenance((replace(data.training_set, images=seen),))
    save_fitted(model)
    false_alarms = None if model.familiarity is None else model.familiarity.false_alarms
    return SegmenterFit(
        out, classes, len(seen), len(train), scores, method, data.caveat, false_alarms
    )


def _score(
    model: StoredModel, dataset: Any, images: Sequence[int], groups: np.ndarray, pixels: float
) -> tuple[dict[int, np.ndarray], MaskScores]:
    """Predict a random sample of that many pixels, and an image of each class that it misses.

    The masks are keyed by image.
    """
    masks, areas, regions, done = dict[int, np.ndarray](), [], [], 0
    shown, covered = dataset.classes_shown(), set[int]()
    with progress("Scoring", pixels) as advance, inferring(model.module, bfloat16=True):
        for image in np.random.default_rng(0).permutation(images).tolist():
            has_enough = done >= pixels and len(masks) >= FEWEST_SCORED
            if has_enough and shown[image] <= covered:
                continue
            sample = LoadAnnotations()(LoadImageFromFile()(dataset.get_data_info(image)))
            truth = sample["gt_seg_map"]
            masks[image] = segment(model, model.prepare(sample["img"][..., ::-1]), truth.shape).mask
            areas.append(class_areas(truth, masks[image], len(model.classes)))
            regions.append(region_counts(truth, masks[image], model.speck_limits))
            covered |= shown[image]
            done += truth.size
            advance(truth.size)
    scores = MaskScores(
        model.classes, np.stack(areas), np.stack(regions), groups[list(masks)], done
    )
    return masks, scores
