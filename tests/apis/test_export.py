import json
import re
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import MODELS, init_default_scope
from PIL import Image
from skimage import data as photographs
from toy_runs import CHECKOUT, write_pores

from mmtex.apis import StoredModel, export, fit, load_config, load_model, predict
from mmtex.layers import DSR

PHOTOGRAPHS = photographs.astronaut, photographs.coffee, photographs.chelsea


def assert_onnx_predicts_the_same(model, **options):
    session = onnxruntime.InferenceSession(export(model, "model.onnx", **options))
    facts, stored = session.get_modelmeta().custom_metadata_map, load_model(model, "cpu")
    assert json.loads(facts["labels"]) == stored.classes
    height, width = json.loads(facts["preprocessing"])["size"] or (72, 104)
    images = np.stack([Image.fromarray(x()).resize((width, height)) for x in PHOTOGRAPHS])
    if not stored.segments:  # As a user resizes them by the metadata's steps.
        cut = [stored.prepare(x)["inputs"].flip(0).permute(1, 2, 0) for x in images]
    pixels = np.float32(images if stored.segments else np.stack(cut)).transpose(0, 3, 1, 2)
    expected = predict(stored, list(images), scale=1 if stored.segments else None).predictions
    for count in (1, 3):
        (found,) = session.run(None, {"image": pixels[:count]})
        for output, prediction in zip(found, expected, strict=False):
            if stored.segments:
                assert (output.argmax(0) == prediction.mask).mean() > 0.999
            else:
                np.testing.assert_allclose(output, prediction.scores, atol=2e-4)
    assert not np.allclose(found[0], found[1], atol=1e-3)


def test_a_fitted_model():
    for photograph in PHOTOGRAPHS:
        (folder := Path("set", photograph.__name__)).mkdir(parents=True)
        for cut in range(5):
            Image.fromarray(photograph()[40 * cut :, 50 * cut :][:64, :64]).save(
                folder / f"{cut}.png"
            )
    fit("set", "model.pth", backbone="test_convnext", backbone_weights="none")
    assert_onnx_predicts_the_same("model.pth")


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    ["classnet_r18_fmd", "dsrnet_r18_fmd", "pspnet_r50_dsr_ade20k", "encnet_r50_dsr_ade20k"],
)
def test_shipped_models(name):
    cfg = load_config(name)
    init_default_scope(cfg.default_scope)
    module = revert_sync_batchnorm(MODELS.build(cfg.model))
    for part in module.modules():
        if isinstance(part, DSR):  # Or it would be the identity.
            part.expand.norm.weight.data.fill_(1)
        if isinstance(part, torch.nn.modules.batchnorm._BatchNorm):
            part.momentum = 1
    images = np.stack([x()[:128, :128] for x in PHOTOGRAPHS]).transpose(0, 3, 1, 2)
    with torch.no_grad():  # Gives the norms sensible statistics.
        module(torch.from_numpy(images) / 58 - 2)
    segments = cfg.default_scope == "mmseg"
    classes = [f"class {number}" for number in range(150 if segments else 10)]
    StoredModel(module, cfg, classes, None, Path("model.pth")).save()
    assert_onnx_predicts_the_same("model.pth", size=(72, 104) if "enc" in name else None)


@pytest.mark.slow
@pytest.mark.parametrize("one_channel, fixed_size", [(False, None), (True, (64, 96))])
def test_the_manuals_recipe_gives_predicts_mask(fitted_segmenter, one_channel, fixed_size):
    model = load_model(fitted_segmenter.model)
    model.config.model.test_cfg.window = 128
    if one_channel:
        model.config.model.decode_head.update(out_channels=1, threshold=0.2)
        for layer in (model.module.decode_head.conv_seg, model.module.refiner.detail.out):
            for tensor in layer.parameters():
                tensor.data = tensor[1:] - tensor[:1]
    model.checkpoint = Path("model.pth")
    model.save()
    session = onnxruntime.InferenceSession(export("model.pth", "model.onnx", size=fixed_size))
    is_fixed = isinstance(session.get_inputs()[0].shape[2], int)
    assert is_fixed == bool(fixed_size) or torch.__version__ < "2.9"
    manual = (CHECKOUT / "docs/deploying.md").read_text()
    exec(re.search(r"```python\n([^`]*def segment\([^`]*?)\n\n\nsession", manual)[1], recipe := {})
    for size in (33, 61), (100, 300):
        folder = write_pores(Path(str(size)), 1, size=size)
        image = np.array(Image.open(folder / "images/0.png").convert("RGB"))
        expected = predict("model.pth", image).predictions[0].mask
        wrong = (recipe["segment"](session, image) != expected).sum()
        assert expected.any() and wrong <= (expected.sum() / 4 if is_fixed else 1)
