import csv
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from toy_runs import SMALL_BACKBONE, briefly, stored, write_classes, write_pores

from mmtex.apis import fit, load_model, predict, report, test, train
from mmtex.cli.main import main
from mmtex.datasets.custom.finding_labels import has_pixel_labels
from mmtex.datasets.sampling import rare_classes_first
from mmtex.datasets.splits import folds_keeping_classes
from mmtex.errors import UserError


def rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def test_a_rare_class_is_learnt_and_measured_in_new_images(fitted_segmenter, capsys):
    assert fitted_segmenter.scores.is_held_out and fitted_segmenter.scores.ious[1] > 50
    write_pores(Path("new"), 2, seed=1, size=(75, 110))
    words = ["predict", str(fitted_segmenter.model), "new/images", "--out", "found"]
    assert main([*words, "--pixel-size", "2um", "--regions", "--confidence"]) == 0
    assert "found/measurements.csv" in capsys.readouterr().out
    pores = [row for row in rows("found/measurements.csv") if row["class"] == "'=pore"]
    for number, row in enumerate(pores):
        truth, mask, confidence = (
            np.array(Image.open(f"{x}/{number}.png"))
            for x in ("new/masks", "found/masks", "found/confidence")
        )
        assert truth.mean() < 0.02 and (truth & mask).sum() / (truth | mask).sum() > 0.5
        assert float(row["area_um2"]) == 4 * mask.sum()
        assert 127 <= confidence.min() < 200 < np.median(confidence)
    regions = [row for row in rows("found/regions.csv") if row["class"] == "'=pore"]
    assert len(regions) == sum(int(row["regions"]) for row in pores) >= 2
    assert main([*words, "--overwrite"]) == 0 and not Path("found/regions.csv").exists()
    assert not Path("found/confidence/0.png").exists()
    Path("kept").mkdir()
    shutil.copy("found/measurements.csv", "kept")
    with pytest.raises(UserError, match="--overwrite"):
        predict(fitted_segmenter.model, "new/images", "kept")


def test_specks_are_not_counted_unless_they_are_asked_for(fitted_segmenter, monkeypatch, capsys):
    mask = np.zeros((64, 96), np.uint8)
    mask[10:17, 10:17] = mask[30, 30:33] = mask[50, 50] = 1
    monkeypatch.setattr("mmtex.inference.predictions.segment", lambda *_: (mask, None, None))

    def pores(**options):
        row = predict(fitted_segmenter.model, mask, **options).predictions[0].areas[1]
        return row["area_px2"], row["regions"], row["specks"], row["speck_limit_px2"]

    assert pores() == (53, 1, 2, 5)  # The labelled discs have 57 pixels.
    assert pores(scale=2) == (53, 2, 1, 1.25)
    assert pores(min_pixels=0) == (53, 3, 0, 0)
    Image.fromarray(mask).save("new.png")
    assert main(["predict", str(fitted_segmenter.model), "new.png", "--out", "found"]) == 0
    assert "but not as regions: 2 specks" in capsys.readouterr().out


def test_a_data_bar_that_is_cut_off_changes_nothing(fitted_segmenter):
    image = np.array(Image.open(write_pores(Path("new"), 1) / "images/0.png"))
    (plain,) = predict(fitted_segmenter.model, image).predictions
    with_bar = np.pad(image, [(0, 9), (0, 0)])
    (cropped,) = predict(fitted_segmenter.model, with_bar, crop_bottom=9).predictions
    assert cropped.areas == plain.areas
    with pytest.raises(UserError, match="no more rows"):
        predict(fitted_segmenter.model, image, crop_bottom=64)


def test_a_users_own_measurements_are_never_replaced(fitted_segmenter):
    write_pores(Path("new"), 1)
    Path("new/measurements.csv").write_text("specimen,hardness\n")
    Path("out").mkdir()
    shutil.copy("new/measurements.csv", "out")
    with pytest.raises(UserError, match="measurements.csv was not written by mmtex"):
        predict(fitted_segmenter.model, "new/images", "out", overwrite=True)


def test_images_that_were_fitted_in_crops_are_familiar_whole():
    write_pores(Path("set"), 4, size=(288, 640))
    for path in Path("set/images").iterdir():
        image = np.array(Image.open(path))
        image[:, 320:] //= 8  # No crop is like the whole.
        Image.fromarray(image).save(path)
    with briefly(steps=2):
        fit("set", "model.pth", **SMALL_BACKBONE)
    model = load_model("model.pth")
    # Each must be one of the references themselves, however lenient the threshold is.
    model.familiarity = replace(model.familiarity, threshold=0)
    result = predict(model, "set/images")
    assert result.false_alarms is not None and len(result.unfamiliar) == 0


def test_another_kind_of_image_is_marked(fitted_segmenter):
    write_pores(Path("new"), 3, seed=2)
    stripes = np.uint8(np.indices((64, 96))[1] // 4 % 2 * 255)
    result = predict(fitted_segmenter.model, [stripes, "new/images"])
    assert result.unfamiliar == [0] and result.false_alarms == 1 / 6
    predict(fitted_segmenter.model, [stripes, "new/images/0.png"], "out")
    tops = [np.array(Image.open(f"out/overlays/{name}.jpg"))[:22] for name in ("image 0", "0")]
    assert np.median(tops[0]) > 245 > np.median(tops[1])  # The first is under a white caption.


@pytest.mark.parametrize("window", [768, 64])
def test_testing_scores_the_masks_that_predicting_gives(fitted_segmenter, window):
    model = load_model(fitted_segmenter.model)
    model.config.model.test_cfg.window = model.module.test_cfg.window = window
    model.checkpoint = Path("model.pth")
    model.save()
    write_pores(Path("new"), 2, seed=3, size=(75, 150))
    test("model.pth", "model.pth", data_root="new", out="tested")
    for number, found in enumerate(predict("model.pth", "new/images").predictions):
        tested = np.array(Image.open(f"tested/{number}.png"))
        assert found.mask.any() and (found.mask != tested).sum() <= 1


def test_the_report_repeats_the_held_out_score_until_the_data_changes(fitted_segmenter):
    result = report(fitted_segmenter.model, out="out")
    assert result.scores["model.pth"]["mIoU"] == pytest.approx(fitted_segmenter.scores.miou)
    page = result.page.read_text()
    assert "trained on 5 images" in page and fitted_segmenter.scores.table()[2][4] in page
    data = load_model(fitted_segmenter.model).config.train_dataloader.dataset.data_root
    assert str(Path(data).parent) not in page and str(fitted_segmenter.model.parent) not in page
    shutil.copytree(data, "moved")
    assert report(fitted_segmenter.model, out="again", data_root="moved", limit=1).page.exists()
    for kind in ("images", "masks"):
        Path(f"moved/{kind}/0.png").rename(f"moved/{kind}/z.png")
    with pytest.raises(UserError, match="was trained on 5 of these 5"):
        report(fitted_segmenter.model, out="other", data_root="moved")


def test_it_trains_further_as_any_model_does(fitted_segmenter):
    options = {"train_dataloader.num_workers": 0}
    result = train(fitted_segmenter.model, iters=1, crop_size=64, cfg_options=options)
    before, after = (stored(x)["state_dict"] for x in (fitted_segmenter.model, result.checkpoint))
    key = "backbone.net.conv1.0.weight"
    assert 0 < (after[key] - before[key]).abs().max() < 1e-3


@pytest.mark.parametrize("copied", [0, 1, 2])
def test_no_image_is_scored_after_it_or_its_copy_was_trained_on(monkeypatch, copied):
    write_pores(Path("set"), 3)
    for kind in ("images", "masks"):
        shutil.copy(f"set/{kind}/{copied}.png", f"set/{kind}/copy.png")
    seen = []

    def remember(network, cfg, views, *_):
        seen.append({view.source for view in views})
        return network

    monkeypatch.setattr("mmtex.fitting.segmenter.train_on_views", remember)
    scored = set(stored(fit("set", "model.pth", **SMALL_BACKBONE).model)["held_out"]["images"])
    assert scored and seen == [{0, 1, 2, 3} - scored, {0, 1, 2, 3}]
    assert (copied in scored) == (3 in scored)


def test_one_scribbled_image_gives_a_model_and_says_that_it_has_no_score(capsys):
    write_pores(Path("set"), 1)
    mask = np.array(Image.open("set/masks/0.png"))
    mask[np.arange(len(mask)) % 3 > 0] = 255
    Image.fromarray(mask).save("set/masks/0.png")
    Path("set/classes.txt").write_text("steel\npore\nignore = 255\n")
    with briefly(steps=2):
        words = ["--backbone", "test_resnet", "--backbone-weights", "none", "--quick"]
        assert main(["fit", "set", "--out", "model.pth", *words]) == 0
    printed = capsys.readouterr()
    assert "There is no score" in printed.out and "Training" in printed.err
    assert predict("model.pth", "set/images").predictions[0].unfamiliar is None
    with pytest.raises(UserError, match="none held out"):
        report("model.pth")


def test_one_mixed_image_beside_pure_samples_is_not_held_out_with_them():
    folds = folds_keeping_classes(["a", "b", "c"], [{0, 1}, {0}, {1}], np.arange(3), 3)
    assert (folds == -1).all()


def test_a_large_set_is_sampled_and_counted_so_and_the_callers_generator_is_kept():
    write_pores(Path("set"), 9)
    np.random.seed(5)
    with briefly(steps=2, pixels=5 * 64 * 96):
        result = fit("set", "model.pth", **SMALL_BACKBONE)
    assert (result.images, result.images_in_folder) == (5, 9)
    assert np.random.random() == np.random.RandomState(5).random()


def test_fitting_twice_gives_the_same_weights():
    write_pores(Path("set"), 1)
    with briefly(steps=2):
        models = [fit("set", f"{n}.pth", **SMALL_BACKBONE).model for n in "ab"]
    torch.testing.assert_close(*(stored(x)["state_dict"] for x in models), rtol=0, atol=0)


def test_class_folders_are_not_taken_for_masks():
    write_classes(Path("faces"), {"mask": 5, "no_mask": 5})
    write_classes(Path("tiles"), {"a": 5, "b": 5})
    Image.open("tiles/a/0.png").save("tiles/a/0.jpg")
    assert not has_pixel_labels(Path("faces")) and not has_pixel_labels(Path("tiles"))
    assert has_pixel_labels(write_pores(Path("set"), 1))


def test_a_few_of_many_images_show_every_class():
    shown = [{0, 1}] * 300 + [{0, 2}] + [{0}] * 300 + [{3}]
    order = rare_classes_first(shown)
    assert sorted(order) == list(range(602)) and set(order[:2]) == {300, 601}


def test_scribbles_are_fitted_and_reported_without_a_claim_about_areas():
    write_pores(Path("set"), 3)
    for path in Path("set/masks").iterdir():
        mask = np.array(Image.open(path))
        mask[(mask == 0) & (np.arange(mask.shape[1]) % 16 > 0)] = 255
        Image.fromarray(mask).save(path)
    Path("set/classes.txt").write_text("steel\npore\nignore = 255\n")
    with briefly(steps=4):
        result = fit("set", "model.pth", **SMALL_BACKBONE)
    assert 1 / 16 < result.scores.labelled_share < 1 / 16 + 0.03
    page = report("model.pth").page.read_text()
    assert f"Only the {result.scores.labelled_share:.1%} of the pixels" in page
    assert "relative bias" not in page


@pytest.mark.slow
def test_the_defaults_segment_real_micrographs_from_one_mask(real_data):
    for kind in ("train", "train_annot"):
        (Path("set") / kind).mkdir(parents=True)
        shutil.copy(
            next((real_data / "surfaces/Super1" / kind).glob("spot7_180d_3*")), f"set/{kind}"
        )
    for kind in ("val", "val_annot"):
        shutil.copytree(real_data / "surfaces/Super1" / kind, f"set/{kind}")
    with briefly(steps=100, pixels=5e5):
        assert fit("set", "model.pth").scores.miou > 70
