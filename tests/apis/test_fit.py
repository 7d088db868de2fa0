import shutil
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from toy_runs import write_classes

from mmtex.apis import fit, load_model, predict, test, train
from mmtex.cli.main import main
from mmtex.errors import UserError

SMALL = dict(backbone="test_resnet", backbone_weights="none")


def write_stripes(root, counts):
    """Noisy stripes, whose period gives the class."""
    rng = np.random.default_rng(len(str(root)))
    for label, (name, count) in enumerate(counts.items()):
        (root / name).mkdir(parents=True)
        for index in range(count):
            image = np.arange(64) // 2 ** (label + 1) % 2 * 150 + rng.integers(100, size=(64, 64))
            Image.fromarray(image.astype(np.uint8)).save(root / name / f"{index}.png")
    return root


@pytest.mark.parametrize("options", [{}, {"quick": True}, {"pooling": "radam"}], ids=str)
def test_five_images_of_a_class_among_many_of_others_are_enough(options):
    write_stripes(Path("set"), {"fine": 5, "middle": 14, "wide": 5})
    result = fit("set", "model.pth", **SMALL, **options)
    assert (result.images, result.accuracy.mean, result.confusions) == (24, 100, [])
    write_stripes(Path("others"), {"fine": 2, "middle": 2, "wide": 2})
    found = predict("model.pth", "others").predictions
    assert [x.label for x in found] == [x.source.parent.name for x in found] and len(found) == 6
    assert all(0.5 < x.score < 1 for x in found)


def test_a_model_fitted_in_bfloat16_predicts_as_one_fitted_in_float32(monkeypatch):
    write_stripes(Path("set"), {"fine": 8, "middle": 8, "wide": 8})
    write_stripes(Path("others"), {"fine": 2, "middle": 2, "wide": 2})
    torch.save(timm.create_model("test_convnext").state_dict(), "weights.pth")
    scores = {}
    for fitting in "01":
        monkeypatch.setenv("MMTEX_CPU_BFLOAT16", fitting)
        options = dict(backbone="test_convnext", backbone_weights="weights.pth", device="cpu")
        fit("set", f"{fitting}.pth", quick=True, **options)
        for predicting in "01":
            monkeypatch.setenv("MMTEX_CPU_BFLOAT16", predicting)
            found = predict(f"{fitting}.pth", "others", device="cpu").predictions
            scores[fitting + predicting] = np.array([x.scores for x in found])
    assert np.array_equal(scores["10"], scores["11"])
    assert 0 < np.abs(scores["10"] - scores["00"]).max() < 0.02


def test_shots_of_one_object_do_not_flatter_the_score():
    rng = np.random.default_rng(0)
    for number in range(24):  # The classes mean nothing, but each object is easy to recognise.
        folder = Path("set", "ab"[number % 2], f"object{number}")
        folder.mkdir(parents=True)
        look = np.kron(rng.integers(200, size=(1, 1, 3)), np.ones((32, 32, 1)))
        for shot in range(3):
            pixels = look + rng.integers(40, size=look.shape)
            Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{shot}.png")
    scores = [
        fit("set", "model.pth", groups=groups, quick=True, overwrite=True, **SMALL).accuracy.mean
        for groups in (None, r"object\d+", "none")
    ]
    assert max(scores[:2]) < 75 and scores[2] > 90


def test_the_command_scores_the_folders_own_test_images_as_testing_does(capsys):
    write_stripes(Path("set/train"), {"a": 5, "b": 5})
    write_stripes(Path("set/test"), {"a": 2, "b": 2})
    shutil.move("set/test/a/0.png", "set/test/b/mislabelled.png")
    torch.save(timm.create_model("test_resnet").state_dict(), "weights.pth")
    words = ["fit", "set", "--out", "model.pth", "--backbone", "test_resnet", "--quick"]
    assert main([*words, "--backbone-weights", "weights.pth"]) == 0
    out = capsys.readouterr().out
    assert "100.00 ± 0.00 over 5 folds" in out and "held-out images: 75.00" in out
    assert test("model.pth", "model.pth")["accuracy/top1"] == 75
    assert main(words) == 1 and "--overwrite" in capsys.readouterr().err


def test_a_fitted_model_trains_further_and_is_not_tested_on_its_own_images():
    write_stripes(Path("set"), {"a": 5, "b": 5})
    fit("set", "model.pth", quick=True, **SMALL)
    result = train("model.pth", epochs=1, cfg_options={"train_dataloader.num_workers": 0})
    before, after = (load_model(x).module.head.fc.weight for x in ("model.pth", result.work_dir))
    assert 0 < (after - before).abs().max() < 1e-3 * before.abs().max()
    with pytest.raises(UserError, match="fitted on every image"):
        test("model.pth", "model.pth")
    shutil.copytree("set", "moved/test")
    with pytest.raises(UserError, match="trained on 10 of these 10.*moved/test/a/0.png"):
        test("model.pth", "model.pth", data_root="moved")


def test_a_class_of_one_image_is_named():
    write_classes(Path("set"), {"a": 5, "lonely": 1})
    with pytest.raises(UserError, match="'lonely' has 1"):
        fit("set", "model.pth", **SMALL)


@pytest.mark.slow
def test_the_default_backbone_tells_real_birds_apart(real_data):
    assert fit(real_data / "CUB_200_2011/images", "model.pth", quick=True).accuracy.mean > 85
