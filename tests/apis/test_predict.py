import csv
import shutil
import tracemalloc
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from mmcv.transforms import Resize
from PIL import Image
from toy_runs import run, save_turned

from mmtex.apis import load_model, predict, test
from mmtex.cli.main import main
from mmtex.errors import UserError
from mmtex.inference import predictions as prediction
from mmtex.inference import segmenting


def noise(*size, seed=0):
    return Image.fromarray(
        np.random.default_rng(seed).integers(256, size=(*size, 3), dtype="uint8")
    )


def table(folder):
    with Path(folder, "predictions.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_masks_are_those_of_testing(segmenter, trained):
    test(segmenter, trained.work_dir, out="tested")
    assert predict(trained.work_dir, segmenter.parent / "data/images/val", "out").count == 3
    for number, row in enumerate(table("out")):
        found, expected = Image.open(Path("out", row["mask"])), Image.open(f"tested/{number}.png")
        assert np.array_equal(found, expected)
        assert Image.open(Path("out", row["overlay"])).height > found.height  # The legend.


def test_files_arrays_and_pil_images_give_one_answer_in_any_batch(trained_classifier):
    model, image = load_model(trained_classifier.work_dir), noise(40, 48)
    save_turned(image, "turned.png", 6)
    pixels = np.asarray(image)
    forms = ["turned.png", Image.open("turned.png"), pixels, pixels / 255, noise(9, 70, seed=1)]
    *same, other = predict(model, forms).predictions
    (alone,) = predict(model, image, batch_size=1).predictions
    assert all(np.allclose(x.scores, alone.scores, atol=1e-5) for x in same)
    assert not np.allclose(other.scores, alone.scores, atol=1e-5)
    assert alone.label == model.classes[alone.scores.argmax()]


def test_an_unreadable_file_is_named_and_the_rest_are_finished(trained_classifier, capsys):
    for name in ("a.png", "z.png"):
        noise(20, 20).save(name)
    Path("broken.jpg").write_text("not an image")
    words = ["a.png", "broken.jpg", "absent.png", "z.png", "--out", "out"]
    assert main(["predict", str(trained_classifier.checkpoint), *words]) == 1
    error = capsys.readouterr().err
    assert "broken.jpg" in error and "absent.png" in error
    assert [row["path"] for row in table("out")] == ["a.png", "z.png"]
    assert list(table("out")[0]) == ["path", "label", "score"]


def test_inputs_with_one_stem_get_a_mask_each(trained):
    names = ["x/a.png", "x/a.bmp", "x/a.png.bmp", "x/A.tif", "y/a.png", "y/a.pcx"]
    for width, name in enumerate(names, 20):
        Path(name).parent.mkdir(exist_ok=True)
        noise(20, width).save(name)
    predict(trained.work_dir, ["x", "y", "y/a.pcx"], "out")
    widths = {row["path"]: Image.open(Path("out", row["mask"])).width for row in table("out")}
    assert widths == {name: width for width, name in enumerate(names, 20)}


def test_names_stay_text_in_a_spreadsheet(trained_classifier):
    model = load_model(trained_classifier.work_dir)
    model.classes = ["=1+1"] * 3
    noise(20, 20).save('=A1,"é".png')
    predict(model, '=A1,"é".png', "out")
    assert [(x["path"], x["label"]) for x in table("out")] == [('./=A1,"é".png', "'=1+1")]


def test_true_masks_are_never_overwritten(segmenter, trained):
    shutil.copytree(segmenter.parent / "data", "data")
    with pytest.raises(UserError, match="masks was not written by mmtex predict"):
        predict(trained.work_dir, "data/images", "data")


def test_earlier_and_interrupted_predictions_are_kept(trained, monkeypatch):
    for name in ("a.png", "b.png"):
        noise(20, 20).save(name)
    segment = Mock(side_effect=[(np.zeros((20, 20), np.uint8), None, None), KeyboardInterrupt])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(prediction, "segment", segment)
        predict(trained.work_dir, ["a.png", "b.png"], "out")
    assert "a.png,masks/a.png" in Path("out/predictions.unfinished.csv").read_text()
    with pytest.raises(UserError, match="--overwrite"):
        predict(trained.work_dir, "b.png", "out")


def test_an_image_too_thin_to_resize_is_named(trained):
    model = load_model(trained.work_dir)
    model.pipeline.transforms.insert(0, Resize(scale=(64, 32), keep_ratio=True))
    noise(1, 500).save("thin.png")
    result = predict(model, ["thin.png", noise(9, 9)], "out")
    assert result.count == 1 and result.failures[0].startswith("thin.png cannot be resized")


def test_mmsegs_own_path_gives_the_same_mask_in_bounded_memory(trained, monkeypatch):
    model, image = load_model(trained.work_dir), noise(90, 120)
    model.module.test_cfg["keep_logits"] = True
    (whole,) = predict(model, image, scale=0.3).predictions
    monkeypatch.setattr(segmenting, "WHOLE_PIXELS", 2000)
    assert np.array_equal(predict(model, image, scale=0.3).predictions[0].mask, whole.mask)


def test_windows_put_each_pixel_back_in_its_place(trained, monkeypatch):
    monkeypatch.setattr(segmenting, "WHOLE_PIXELS", 1000)
    monkeypatch.setattr(segmenting, "_whole", lambda _, sample, *__: [sample["inputs"][0] % 3])
    for size in ((33, 97), (100, 20), (64, 64)):
        pixels = np.asarray(noise(*size))
        (found,) = predict(trained.work_dir, pixels, scale=1).predictions
        assert np.array_equal(found.mask, pixels[..., 2] % 3)


def test_memory_does_not_grow_with_the_files(trained_classifier):
    model, peaks = load_model(trained_classifier.work_dir), []
    noise(8, 8).save("one.png")
    for count in (32, 160, 160 + 640):  # The last two both fill the queue of decoded images.
        Path(folder := f"files{len(peaks)}").mkdir()
        for number in range(count):
            Path(folder, f"{number}.png").hardlink_to("one.png")
        tries = []
        for _ in range(2):  # One may meet a one-off, such as Python's table of names being rebuilt.
            tracemalloc.start()
            assert predict(model, folder, "out", overwrite=True).count == count
            tries.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
        peaks.append(min(tries))
    assert peaks[2] - peaks[1] < 400 * 640  # Its name, at most, for each file.


@pytest.mark.slow
def test_fifty_megapixels_are_segmented_in_bounded_memory(trained):
    Image.linear_gradient("L").resize((8660, 5774)).save("large.png")
    script = """
import resource, sys
from mmtex.apis import load_model
from mmtex.apis import predict
model = load_model(sys.argv[1], "cpu")
model.module.data_preprocessor.size = (512, 512)
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
predict(model, "large.png", "out", scale=1)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
"""
    kilobytes = int(run("-c", script, trained.work_dir).stdout.split()[-1])
    assert Image.open("out/masks/large.png").size == (8660, 5774)
    assert kilobytes < 1e6  # The image alone is 600 MB in float32.
