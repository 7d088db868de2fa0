import numpy as np
import pytest
import torch
from mmseg.apis import inference_model, init_model
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from toy_runs import stored

from mmtex.apis import load_config, test, train
from mmtex.cli.main import main


def masks(folder):
    return np.stack([np.asarray(Image.open(folder / f"{index}.png")) for index in range(3)])


def test_the_command_opens_with_its_settings_and_ends_with_its_scores(segmenter, capsys):
    assert main(["train", str(segmenter), "--batch-size", "4", "--amp"]) == 0
    out = capsys.readouterr().out
    opening = out[: out.index("Iter(train)")]
    assert len(opening.splitlines()) < 15
    for fact in ("bfloat16", "4 in all", "the recipe's 2", "0.00707", "3 steps", "random"):
        assert fact in opening
    assert "| light |" in out and "Validation: pixel accuracy" in out


def test_testing_repeats_the_validation_score_which_the_masks_confirm(segmenter, trained, tmp_path):
    assert test(segmenter, trained.work_dir, out="masks") == trained.metrics
    found, truth = masks(tmp_path / "masks"), masks(segmenter.parent / "data/masks/val")
    ious = [
        ((found == c) & (truth == c)).sum() / ((found == c) | (truth == c)).sum() for c in range(3)
    ]
    assert trained.metrics["mIoU"] == pytest.approx(100 * np.mean(ious), abs=0.01)
    assert trained.metrics["aAcc"] == pytest.approx(100 * (found == truth).mean(), abs=0.01)


def test_mmsegs_own_api_opens_the_checkpoint(segmenter, trained, tmp_path):
    cfg = load_config(segmenter)
    cfg.test_pipeline = cfg.test_dataloader.dataset.pipeline
    model = init_model(cfg, str(trained.checkpoint), device="cpu")
    found = inference_model(model, str(segmenter.parent / "data/images/val/0.png"))
    test(segmenter, trained.checkpoint, out="masks")
    assert model.dataset_meta["classes"] == ("dark", "grey", "light")
    assert np.array_equal(found.pred_sem_seg.data[0], masks(tmp_path / "masks")[0])


def test_tta_averages_six_scales_and_their_flips(segmenter, trained, tmp_path):
    widths = []

    def note(module, inputs):
        if type(module).__name__ == "ResNet":
            widths.append(inputs[0].shape[3])

    with torch.nn.modules.module.register_module_forward_pre_hook(note):
        metrics = test(segmenter, trained.checkpoint, tta=True, show_dir="shown")
    assert widths == [width for width in (16, 24, 32, 40, 48, 56) for _ in range(2)] * 3
    assert 0 < metrics["mIoU"] <= 100
    drawn = sorted(path.name for path in (tmp_path / "shown/images/val").iterdir())
    assert drawn == ["0.png.png", "1.png.png", "2.png.png"]


def test_tensorboard_has_the_losses_and_scores(trained):
    (folder,) = {path.parent for path in trained.work_dir.glob("*/vis_data/scalars.json")}
    events = EventAccumulator(str(folder)).Reload()
    assert [event.step for event in events.Scalars("loss")] == [1, 2, 3, 4, 5, 6]
    assert events.Scalars("mIoU")[0].value == pytest.approx(trained.metrics["mIoU"])


def test_epochs_become_steps(segmenter):
    assert stored(train(segmenter, epochs=1, validate=False).checkpoint)["meta"]["iter"] == 3


def test_dsr_head_trains(segmenter):
    head = dict(_delete_=True, type="mmtex.DSRHead", in_channels=32, num_classes=None)
    result = train(segmenter, iters=2, cfg_options={"model.decode_head": head, "model.neck": None})
    assert stored(result.checkpoint)["state_dict"]["decode_head.dsr.expand.norm.weight"].any()


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["pspnet_r50_dsr_ade20k"], "ADEChallengeData2016.zip"),
        (["pspnet_r50_dsr_ade2k"], "Did you mean pspnet_r50_dsr_ade20k"),
        (["TOY", "--batch-size", "1"], "--batch-size 2 or more"),
        (["TOY", "--iters", "0"], "--iters must be at least 1"),
        (["TOY", "--resume", "absent.pth"], "absent.pth is not a file"),
        (["TOY", "--launcher", "pytorch"], "needs torchrun"),
    ],
)
def test_a_mistake_gets_one_short_message(segmenter, capsys, arguments, message):
    assert main(["train", *(str(segmenter) if a == "TOY" else a for a in arguments)]) == 1
    error = capsys.readouterr().err
    assert error.startswith("error: ") and message in error and len(error.splitlines()) <= 3
