import pytest
import torch
from torch.testing import assert_close
from toy_runs import stored

from mmtex.apis import test, train
from mmtex.errors import UserError

FROZEN = {"optim_wrapper.optimizer.lr": 0.0, "param_scheduler.0.eta_min": 0.0}


def edited(trained, edit):
    state = {edit(key): value for key, value in stored(trained.checkpoint)["state_dict"].items()}
    state.pop(None, None)
    torch.save(state, "edited.pth")
    return "edited.pth"


def without(prefix):
    return lambda key: None if key.startswith(prefix) else key


def backbone_only(key):
    return key.removeprefix("backbone.") if key.startswith("backbone.") else None


@pytest.mark.parametrize(
    "edit, message",
    [(without("neck."), "lacks neck.blocks"), (lambda key: f"other.{key}", "also holds other")],
)
def test_testing_refuses_weights_that_do_not_match(segmenter, trained, edit, message):
    with pytest.raises(UserError, match=message):
        test(segmenter, edited(trained, edit))


def test_testing_refuses_data_with_other_classes(segmenter, trained):
    swapped = {"test_dataloader.dataset.metainfo.classes": ("dark", "light", "grey")}
    with pytest.raises(UserError, match="label 1: 'grey' against 'light'"):
        test(segmenter, trained.checkpoint, cfg_options=swapped)


def test_fine_tuning_may_add_dsr_and_change_the_classes(segmenter, trained, capsys):
    options = {
        **FROZEN,
        "train_dataloader.dataset.metainfo.classes": tuple("abcd"),
        "model.decode_head.num_classes": None,
        "model.auxiliary_head.num_classes": None,
    }
    source = edited(trained, without("neck."))
    result = train(segmenter, load_from=source, iters=1, validate=False, cfg_options=options)
    assert "new: neck; classifier of another size: decode_head.conv_seg" in capsys.readouterr().out
    state, key = stored(result.checkpoint)["state_dict"], "decode_head.bottleneck.conv.weight"
    assert_close(state[key], stored(source)[key])
    assert len(state["decode_head.conv_seg.weight"]) == 4


@pytest.mark.parametrize("part", ["backbone.layer4.", "neck.blocks.0.fuse."])
def test_fine_tuning_refuses_other_gaps_unless_they_are_listed(segmenter, trained, part):
    options = dict(load_from=edited(trained, without(part)), iters=1, validate=False)
    with pytest.raises(UserError, match=f"lacks.*{part}"):
        train(segmenter, **options)
    assert train(segmenter, **options, cfg_options={"may_start_afresh": [part]}).checkpoint


def test_a_backbone_loads_from_a_local_file(segmenter, trained):
    source = edited(trained, backbone_only)
    result = train(segmenter, backbone_weights=source, iters=1, cfg_options=FROZEN)
    key = "layer3.1.conv2.weight"
    assert_close(stored(result.checkpoint)["state_dict"][f"backbone.{key}"], stored(source)[key])


def test_a_backbone_must_be_covered(segmenter, trained):
    with pytest.raises(UserError, match="does not cover the backbone.*conv1.weight"):
        train(segmenter, backbone_weights=trained.checkpoint)


def test_a_checkpoint_spares_the_backbones_download(segmenter, trained):
    assert train(segmenter, backbone_weights="absent.pth", load_from=trained.checkpoint, iters=1)


def test_a_head_for_another_number_of_classes_is_refused(segmenter):
    with pytest.raises(UserError, match=r"auxiliary_head.num_classes is 19, but the data has 3"):
        train(segmenter, cfg_options={"model.auxiliary_head.num_classes": 19})
