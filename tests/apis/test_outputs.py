"""No command writes over an input, nor over an earlier result without --overwrite."""

import resource
import shutil
import signal
from pathlib import Path

import pytest
from toy_runs import write_classes, write_objects, write_own_classifier

from mmtex.apis import export, fit, predict, report, synthesize, test, train
from mmtex.errors import UserError

SMALL = dict(backbone="test_resnet", backbone_weights="none", quick=True)


def files(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def data(segmenter):
    before = files(shutil.copytree(segmenter.parent / "data", "data"))
    yield dict(data_root="data")
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize("out", ["data/masks/val", "data/images/val", "data/masks/train", "link"])
def test_predicted_masks_never_land_among_the_data(segmenter, trained, data, out):
    Path("link").symlink_to("data/masks/val")
    with pytest.raises(UserError, match="among the data"):
        test(segmenter, trained.work_dir, out=out, overwrite=True, **data)


@pytest.mark.parametrize("option", ["out", "show_dir"])
def test_only_a_tests_own_files_are_replaced_and_only_on_request(segmenter, trained, data, option):
    test(segmenter, trained.work_dir, **data, **{option: "out"})
    with pytest.raises(UserError, match="pass --overwrite"):
        test(segmenter, trained.work_dir, **data, **{option: "out"})
    test(segmenter, trained.work_dir, overwrite=True, **data, **{option: "out"})
    shutil.copytree("out", "corrected", ignore=shutil.ignore_patterns(".*"))
    with pytest.raises(UserError, match="not mmtex's to replace"):
        test(segmenter, trained.work_dir, overwrite=True, **data, **{option: "corrected"})


def test_masks_mirror_the_images_folders(segmenter, trained):
    shutil.copytree(segmenter.parent / "data", "data")
    for kind in ("images", "masks"):
        for number, name in enumerate("abc"):
            (folder := Path("data", kind, "val", name)).mkdir()
            Path("data", kind, "val", f"{number}.png").rename(folder / "img.png")
    test(segmenter, trained.work_dir, data_root="data", out="data/predicted")
    assert sorted(Path("data/predicted").glob("*/*")) == [
        Path("data/predicted", x, "img.png") for x in "abc"
    ]


def test_predict_keeps_inputs_and_true_masks_that_have_a_class_list(trained, data):
    predict(trained.work_dir, "data/images/val", "out")
    with pytest.raises(UserError, match="is an input"):
        predict(trained.work_dir, "out/masks/0.png", "out", overwrite=True)
    shutil.copy("out/masks/classes.txt", "data/masks")
    with pytest.raises(UserError, match="was not written by mmtex predict"):
        predict(trained.work_dir, "data/images", "data", overwrite=True)


def test_a_single_file_is_never_an_input_and_is_replaced_only_on_request(trained):
    before = files(write_classes(Path("set"), {"a": 2, "b": 2}))
    with pytest.raises(UserError, match="is an input"):
        fit("set", "set/a/0.png", overwrite=True, **SMALL)
    with pytest.raises(UserError, match="is an input"):
        synthesize("set/a/0.png", "set/a/0.png", overwrite=True)
    Path("model.onnx").write_text("earlier")
    with pytest.raises(UserError, match="pass --overwrite"):
        export(trained.work_dir, "model.onnx")
    assert files("set") == before and Path("model.onnx").read_text() == "earlier"


def test_a_config_in_the_work_folder_is_kept_and_the_run_reports_from_anywhere(monkeypatch):
    write_objects("set")
    text = Path(config := write_own_classifier()).read_text()
    result = train(config, work_dir=".")
    assert Path(config).read_text() == text
    Path("elsewhere").mkdir()
    moved = Path(shutil.move(result.checkpoint, "elsewhere")).resolve()
    monkeypatch.chdir("/")
    (scores,) = report(moved).scores.values()
    assert scores["accuracy"] == result.metrics["accuracy/top1"]


def test_a_full_disk_in_fit_is_one_message():
    write_classes(Path("set"), {"a": 2, "b": 2})
    limits, handler = (
        resource.getrlimit(resource.RLIMIT_FSIZE),
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN),
    )
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, limits[1]))
    try:
        with pytest.raises(UserError, match="Could not write model.pth: File too large"):
            fit("set", "model.pth", **SMALL)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert not list(Path().glob("*model.pth*"))
