"""No command scores a model on images that it, or a model that it started from, was trained on."""

import shutil
from pathlib import Path

import pytest
from PIL import Image
from toy_runs import write_classes, write_objects, write_own_classifier

from mmtex.apis import check_data, crossval, fit, load_config, report, test, train
from mmtex.config.datasets import build_dataset
from mmtex.datasets.wrappers import samples_of
from mmtex.errors import UserError

SMALL = dict(backbone="test_resnet", backbone_weights="none", quick=True)


@pytest.fixture
def config():
    return write_own_classifier()


@pytest.fixture
def run(config):
    write_objects("set")
    return train(config, work_dir="run").work_dir


def refused(message="was trained on"):
    return pytest.raises(UserError, match=message)


def test_another_split_of_a_trained_model_is_refused_before_any_step(config, run):
    with refused(r"trained on 4 of these 4 images.*set/a/object\d/0.png"):
        train(run, split=2, work_dir="a")
    with refused():
        train(config, load_from=run, split=3, work_dir="b")
    with refused():
        crossval(run, work_dir="c")
    assert not list(Path().glob("[abc]/**/*.pth"))
    assert train(run, work_dir="d").metrics


def test_what_an_ancestor_saw_counts_in_any_folder_under_any_name_and_pose(config, run):
    write_objects("other", seed=1)
    child = train(config, load_from=run, data_root="other", work_dir="child").work_dir
    grandchild = train(child, work_dir="grandchild").work_dir
    write_classes(Path("new/test"), {"a": 2, "b": 2})
    assert test(config, grandchild, data_root="new")
    seen = samples_of(build_dataset(load_config(config), "train"))[0]["img_path"]
    Image.open(seen).transpose(Image.Transpose.ROTATE_90).save("new/test/b/x.jpg", quality=90)
    for score in (test, lambda _, model, **options: report(model, **options)):
        with refused("trained on 1 of these 5 images.*new/test/b/x.jpg"):
            score(config, grandchild, data_root="new")


def test_a_backbone_taken_from_a_run_brings_its_images_along(config, run):
    source = dict(type="Pretrained", checkpoint="run/epoch_2.pth", prefix="backbone.")
    with refused():
        train(config, split=2, cfg_options={"model.backbone.init_cfg": source})


def test_a_run_without_the_data_check_is_guarded_too(config):
    write_objects("set")
    run = train(config, cfg_options={"data_check": False}).work_dir
    assert test(config, run)
    with refused():
        test(config, run, split=2)


def test_a_fitted_models_images_stay_seen_after_more_training():
    write_objects("set")
    fit("set", "model.pth", **SMALL)
    write_objects("other", seed=1)
    options = {"train_dataloader.num_workers": 0}
    run = train("model.pth", data_root="other", epochs=1, cfg_options=options).work_dir
    shutil.copytree("set", "moved/test")
    with refused("20 of these 20"):
        test(run, run, data_root="moved")


def test_copies_in_the_test_folder_are_refused_although_validation_is_clean(config):
    for seed, subset in enumerate(("train", "val", "test")):
        write_classes(Path("set", subset), {"a": 3, "b": 3}, seed=seed)
    Image.open("set/train/a/0.png").transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(
        "set/test/a/x.png"
    )
    run = train(config).work_dir
    with refused("trained on 1 of these 7"):
        test(config, run)
    with refused("test/a/x.png is the training image set/train/a/0.png"):
        crossval(config)
    assert len(check_data(config).faults) == 1
    assert test(config, run, cfg_options={"data_check.allow_duplicates": True})


def test_copies_within_a_published_split_are_reported_and_the_run_goes_on(classifier, capsys):
    shutil.copytree(classifier.parent / "FMD", "FMD")
    cfg = load_config(classifier, data_root="FMD")
    trained, tested = (samples_of(build_dataset(cfg, x))[0]["img_path"] for x in ("train", "test"))
    shutil.copy(trained, tested)
    run = train(cfg, epochs=1).work_dir
    assert "is the training image" in capsys.readouterr().out
    assert test(cfg, run) and "1 of the images are copies" in capsys.readouterr().out


def test_objects_and_flips_stay_on_one_side_in_training_as_in_fitting(config):
    write_objects("set")
    for name in "ab":  # An object's mirror image, filed as another object.
        Path("set", name, "mirrored").mkdir()
        image = Image.open(f"set/{name}/object0/0.png").transpose(Image.Transpose.FLIP_TOP_BOTTOM)
        image.save(f"set/{name}/mirrored/0.png")
    for split in range(1, 6):
        held_out = samples_of(build_dataset(load_config(config, split=split), "test"))
        objects = {Path(x["img_path"]).parent.relative_to("set").as_posix() for x in held_out}
        assert len(held_out) == sum(len(list(Path("set", x).iterdir())) for x in objects)
        assert all((f"{x}/object0" in objects) == (f"{x}/mirrored" in objects) for x in "ab")
    assert fit("set", "model.pth", **SMALL).grouping.startswith("10 groups")
    by_shot = build_dataset(load_config(config, groups=r"^(\w)/\w+/(\d)"), "test")
    assert by_shot.split_count == 2


@pytest.mark.parametrize("subset", ["train", "test"])
def test_crossval_reuses_a_run_for_moved_data_but_not_for_changed_data(config, subset):
    write_objects("set")
    first = crossval(config, splits=[1], epochs=1)
    shutil.move("set", "moved")
    assert crossval(config, splits=[1], epochs=1, data_root="moved").scores == first.scores
    changed = samples_of(build_dataset(load_config(config, data_root="moved"), subset))[0]
    Image.effect_noise((32, 32), 50).save(changed["img_path"])
    with refused(f"holds a run on other {subset} images"):
        crossval(config, splits=[1], epochs=1, data_root="moved")


def test_joined_data_sets_train_test_and_report_and_are_guarded(config):
    write_objects("set"), write_objects("more", seed=1)
    cfg = load_config(config)
    for loader in (cfg.train_dataloader, cfg.val_dataloader, cfg.test_dataloader):
        parts = [dict(loader.dataset, data_root=root) for root in ("set", "more")]
        loader.dataset = dict(type="ConcatDataset", datasets=parts)
    result = train(cfg, split=2)
    assert test(cfg, result.work_dir) == result.metrics
    (scores,) = report(result.work_dir).scores.values()
    assert scores["accuracy"] == result.metrics["accuracy/top1"]
    with refused("8 of these 8"):
        test(cfg, result.work_dir, split=1)


@pytest.mark.slow
def test_the_exposures_of_a_magnetic_tile_stay_together(real_data):
    for photograph in (real_data / "surfaces/magnetic_tile").glob("*/Imgs/*.jpg"):
        (folder := Path("tiles", photograph.parts[-3])).mkdir(parents=True, exist_ok=True)
        (folder / photograph.name).symlink_to(photograph)
    assert fit("tiles", "model.pth", quick=True).accuracy.mean < 72  # Image by image it is over 95.
