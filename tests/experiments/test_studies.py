"""The studies keep test images apart, and their shortcuts change no result."""

from pathlib import Path

import numpy as np
import pytest
import torch
from mmengine.registry import MODELS, init_default_scope
from mmpretrain.structures import DataSample
from PIL import Image
from torch.testing import assert_close

from experiments import mosaics
from experiments.cached_resnet import CachedResNet
from experiments.classifiers import classifier
from experiments.confirming import split_by_scale
from experiments.fmd_folds import TEST_FOLDS, samples_of, tuning_halves
from experiments.trials import CHOSEN
from mmtex.models import TimmBackbone

MATERIALS = ["fabric", "foliage", "glass", "leather", "metal"]
MATERIALS += ["paper", "plastic", "stone", "water", "wood"]


@pytest.fixture
def fmd():
    """Ten classes of ten flat photographs. Red gives the class, and green the photograph."""
    for label, index in np.ndindex(10, 10):
        (folder := Path(f"FMD/image/{MATERIALS[label]}")).mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (384, 320), (label, index, 0)).save(folder / f"{index}.png")
    return Path("FMD")


def test_tuning_scores_each_of_its_images_once_and_sees_no_test_image(fmd):
    first, second = tuning_halves(fmd)
    tested = set(samples_of(fmd, TEST_FOLDS))
    assert (first["train"], first["test"]) == (second["test"], second["train"])
    assert (len(first["train"]), len(first["test"]), len(tested)) == (25, 25, 50)
    assert len({*first["train"], *first["test"], *tested}) == 100


def test_mosaics_are_labelled_by_their_photographs_and_the_subsets_share_none(fmd, monkeypatch):
    small = {name: (folds, 30) for name, (folds, _) in mosaics.SUBSETS.items()}
    monkeypatch.setattr(mosaics, "SUBSETS", small)
    mosaics.write_mosaics(fmd, Path("out"))
    seen = {"train": set(), "val": set()}
    for path in Path("out/images").glob("*/*.png"):
        image, mask = Image.open(path), Image.open(Path("out/masks", *path.parts[2:]))
        assert np.array_equal(np.asarray(image)[..., 0], mask)
        seen[path.parent.name] |= {colour for _, colour in image.getcolors()}
    assert min(map(len, seen.values())) > 25 and not seen["train"] & seen["val"]


def test_scales_are_split():
    near, far = ("linen/44-scale_1_im_7_grey.png", 0), ("linen/44-scale_7_im_1_grey.png", 0)
    assert split_by_scale([near, far], (1, 2, 3)) == {"train": [near], "test": [far]}


def test_cached_stages_give_the_plain_backbones_maps_for_each_set_of_weights():
    images = torch.randn(3, 3, 64, 64)
    for _ in range(2):
        plain = TimmBackbone("resnet18", init_cfg=None).eval()
        cached = CachedResNet("resnet18", "cache", init_cfg=None).train()
        cached.load_state_dict(plain.state_dict())
        assert_close(cached(images)[:-1], plain(images)[:-1], atol=1e-4, rtol=1e-4)
        cached.load_state_dict(plain.state_dict())
        assert_close(cached.eval()(images.flip(0)), plain(images.flip(0)), atol=1e-4, rtol=1e-4)
    assert len(list(Path("cache").iterdir())) == 6


@pytest.mark.parametrize("name", CHOSEN)
def test_a_chosen_classifier_trains_all_but_its_early_stages(name):
    cfg = classifier(CHOSEN[name])
    cfg.model.head.num_classes = 2
    init_default_scope("mmpretrain")
    model = MODELS.build(cfg.model).train()
    samples = [DataSample().set_gt_label(label) for label in (0, 1)]
    model.loss(torch.randn(2, 3, 64, 64), samples)["loss"].backward()
    for key, parameter in model.named_parameters():
        assert (parameter.grad is None) == ("backbone" in key and "layer4" not in key), key


def test_an_open_block_stays_open_and_a_standardised_pooling_keeps_its_scale():
    init_default_scope("mmpretrain")
    neck = MODELS.build({**CHOSEN["both"].neck, "in_channels": [8, 8, 16]})
    neck.init_weights()
    _, histograms, structure = neck.poolings
    assert structure.pooling.layer.dsr.expand.norm.weight.eq(1).all()
    maps = [torch.randn(32, width, 8, 8) for width in (8, 8, 16)]
    with torch.no_grad():
        trained = [histograms.pool(maps) for _ in range(50)][-1]
        assert histograms.eval().pool(maps).std().item() == pytest.approx(
            trained.std().item(), rel=0.05
        )
