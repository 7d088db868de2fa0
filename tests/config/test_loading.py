import pytest

from mmtex.apis import load_config
from mmtex.config.overrides import parse_overrides
from mmtex.errors import UserError

NAME = "pspnet_r50_dsr_ade20k"


@pytest.mark.parametrize(
    "how", [dict(data_root="my data"), dict(cfg_options={"data_root": "my data"})]
)
def test_the_data_root_reaches_every_data_set(how):
    cfg = load_config(NAME, **how)
    roots = {cfg[f"{part}_dataloader"].dataset.data_root for part in ("train", "val", "test")}
    assert roots == {"my data"}


@pytest.mark.parametrize(
    "key, nearest",
    [
        ("optim_wrapper.optimizer.lrr", "optim_wrapper.optimizer.lr"),
        ("modle.neck.channels", "model"),
        ("model.neck.kernal_size", "model.neck.kernel_size"),
        ("default_hooks.checkpoint.save_bets", "default_hooks.checkpoint.save_best"),
        ("train_dataloader.batchsize", "train_dataloader.batch_size"),
    ],
)
def test_a_mistyped_key_is_refused_with_the_nearest(key, nearest):
    with pytest.raises(UserError, match=rf"The nearest is {nearest}\. "):
        load_config(NAME, cfg_options={key: 1})


@pytest.mark.parametrize(
    "key",
    [
        "model.neck.two_way",
        "model.backbone.with_cp",
        "train_dataloader.dataset.indices",
        "train_dataloader.pin_memory",
        "optim_wrapper.clip_grad.max_norm",
        "randomness.deterministic",
        "+my_note",
    ],
)
def test_a_default_or_a_deliberate_key_is_accepted(key):
    value = load_config(NAME, cfg_options={key: 7})
    for part in key.lstrip("+").split("."):
        value = value[part]
    assert value == 7


@pytest.mark.parametrize("key", ["train_pipeline.3.crop_size", "norm_cfg.type"])
def test_a_variable_that_only_built_the_config_is_refused(key):
    with pytest.raises(UserError, match="changes nothing"):
        load_config(NAME, cfg_options={key: 1})


def test_values_are_read_as_upstream_reads_them_and_keep_their_spaces():
    texts = ["1e-3", "None", "true", "a,b", "(1,2)", "[a,b]", '"[1,2]"', "my dir/a.pth", "{'k': 1}"]
    expected = [0.001, None, True, ["a", "b"], (1, 2), ["a", "b"], [1, 2], "my dir/a.pth", {"k": 1}]
    assert list(parse_overrides(f"{i}={text}" for i, text in enumerate(texts)).values()) == expected


def test_a_config_can_inherit_from_mmseg_by_name(tmp_path):
    base = "mmseg::pspnet/pspnet_r50-d8_4xb4-160k_ade20k-512x512.py"
    (tmp_path / "mine.py").write_text(f"_base_ = [{base!r}]")
    assert load_config("mine.py").model.decode_head.type == "PSPHead"


def test_a_config_can_inherit_from_mmtex_by_name(tmp_path):
    (tmp_path / "mine.py").write_text("_base_ = 'mmtex::dsr/pspnet_r50_dsr_ade20k.py'")
    assert load_config("mine.py").to_dict() == load_config("pspnet_r50_dsr_ade20k").to_dict()
