"""The fast settings: where they act, and that they keep the host from waiting for a GPU."""

import copy
import multiprocessing

import pytest
import torch
from mmengine.hooks import Hook
from mmengine.registry import HOOKS
from mmengine.structures import PixelData
from mmseg.structures import SegDataSample
from shipped_models import batch, build, loss_of
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode
from toy_runs import stored

from mmtex.apis import load_config, test, train
from mmtex.cli.main import main
from mmtex.engine import acceleration, batch_size, distributed
from mmtex.engine.transfers import PinnableBatch, map_tensors
from mmtex.errors import UserError

SEEN = []


@HOOKS.register_module(force=True)
class NoteSettings(Hook):
    def before_run(self, runner):
        def note(module, inputs, output):
            is_last = output.is_contiguous(memory_format=torch.channels_last)
            SEEN.append((module.training, output.dtype, is_last, torch.backends.cudnn.benchmark))

        SEEN.clear()
        runner.model.backbone.conv1.register_forward_hook(note)


NOTED = {"custom_hooks": [dict(type="NoteSettings")]}


@pytest.mark.parametrize(
    "cpu, accelerate, dtype",
    [("1", True, "bfloat16"), ("0", True, "float32"), ("1", False, "float32")],
)
def test_a_cpu_with_bfloat16_trains_in_it_and_scores_in_float32(
    segmenter, monkeypatch, capsys, cpu, accelerate, dtype
):
    monkeypatch.setenv("MMTEX_CPU_BFLOAT16", cpu)
    options = {**NOTED, "accelerate": accelerate, "device": "cpu", "train_cfg.val_interval": 3}
    result = train(segmenter, cfg_options=options)
    fast = dtype == "bfloat16"
    step, scoring = (True, getattr(torch, dtype), fast, True), (False, torch.float32, fast, False)
    assert ([step] * 3 + [scoring] * 3) * 2 == SEEN and dtype in capsys.readouterr().out
    # On a CPU without bfloat16, the stored config trains in float32.
    assert load_config(result.work_dir).optim_wrapper.type == "OptimWrapper"


def is_quickened(out):
    return "Depthwise" in type(out.grad_fn).__name__


@pytest.mark.parametrize(
    "options, quickened",
    [
        ({}, True),
        ({"bias": False, "padding": 0}, True),
        ({"kernel_size": 3}, False),
        ({"groups": 2}, False),
        ({"out_channels": 8}, False),
        ({"stride": 2}, False),
        ({"dilation": 2}, False),
        ({"padding": "same"}, False),
        ({"padding_mode": "reflect"}, False),
    ],
)
def test_quickened_convolutions_keep_their_gradients_and_can_be_copied(options, quickened):
    torch.manual_seed(0)
    usual = {"out_channels": 4, "kernel_size": 7, "padding": 3, "groups": 4}
    stock, maps = nn.Conv2d(4, **usual | options), torch.randn(2, 4, 9, 10)
    acceleration.quicken_depthwise_gradients(original := copy.deepcopy(stock))
    ours = copy.deepcopy(original)  # As a moving average of the weights is made.
    assert is_quickened(ours(maps)) == quickened
    for conv in (ours, stock):
        conv(maps).square().mean().backward()
    torch.testing.assert_close(ours.weight.grad, stock.weight.grad)
    assert original.weight.grad is None and not is_quickened(ours.eval()(maps))


@pytest.mark.parametrize("accelerate", [True, False])
def test_the_runner_quickens_a_convnext(segmenter, monkeypatch, accelerate):
    seen = []

    @HOOKS.register_module(force=True)
    class NoteDepthwise(Hook):
        def before_run(self, runner):
            conv = runner.model.backbone.net.stages_0.blocks[0].conv_dw
            conv.register_forward_hook(lambda _, __, out: seen.append(is_quickened(out)))

    monkeypatch.setenv("MMTEX_CPU_BFLOAT16", "1")
    options = {
        "accelerate": accelerate,
        "device": "cpu",
        "custom_hooks": [dict(type="NoteDepthwise")],
        "train_dataloader.num_workers": 0,
        "val_dataloader.num_workers": 0,
    }
    small = dict(backbone="convnext_atto", backbone_weights="none", crop_size=64, iters=2)
    train("segmentation", data_root=segmenter.parent / "data", cfg_options=options, **small)
    assert seen.count(True) == (2 if accelerate else 0) and not seen[-1]


def test_amp_scores_in_bfloat16_on_the_named_device(segmenter, trained):
    test(segmenter, trained.work_dir, amp=True, device="cpu", cfg_options=NOTED)
    assert {dtype for _, dtype, _, _ in SEEN} == {torch.bfloat16}


@pytest.mark.parametrize("command", ["fit", "predict", "test", "report"])
@pytest.mark.parametrize("name", ["gpu", "cuda:99"])
def test_a_device_that_is_not_there_is_named(segmenter, trained, capsys, command, name):
    run, images = str(trained.work_dir), str(segmenter.parent / "data/images")
    words = {
        "fit": [images, "--out", "model.pth"],
        "predict": [run, images, "--out", "out"],
        "test": [str(segmenter), run],
        "report": [run, "--out", "out"],
    }
    assert main([command, *words[command], "--device", name]) == 1
    assert f"--device {name} cannot be used" in capsys.readouterr().err


def test_ranks_on_an_apple_gpu_run_on_the_cpu(segmenter, monkeypatch):
    monkeypatch.setattr(distributed, "get_device", lambda: "mps")
    cfg = load_config(segmenter)
    assert distributed.run_device(cfg).type == "mps"
    cfg.launcher = "pytorch"
    assert distributed.run_device(cfg).type == "cpu"


def test_the_advice_on_a_nan_loss_fits_the_precision(segmenter, monkeypatch):
    for cpu, advice in (("1", "accelerate=False, without --amp"), ("0", r"optimizer\.lr\)\.$")):
        monkeypatch.setenv("MMTEX_CPU_BFLOAT16", cpu)
        options = {"optim_wrapper.optimizer.lr": 1e30, "device": "cpu"}
        with pytest.raises(UserError, match=advice):
            train(segmenter, cfg_options=options)


def test_workers_are_kept_between_epochs_and_end_with_the_run(classifier):
    workers = []

    @HOOKS.register_module(force=True)
    class NoteWorkers(Hook):
        def before_train_iter(self, runner, **_):
            workers.append({child.pid for child in multiprocessing.active_children()} - others)

    others = {child.pid for child in multiprocessing.active_children()}
    options = {"train_dataloader.num_workers": 1, "custom_hooks": [dict(type="NoteWorkers")]}
    train(classifier, cfg_options=options)
    assert len(workers) == 6 and len(set.union(*workers)) == 1
    assert {child.pid for child in multiprocessing.active_children()} <= others


def test_masks_inside_data_samples_are_pinned_and_uploaded(monkeypatch):
    monkeypatch.setattr(torch.Tensor, "pin_memory", lambda tensor: tensor + 1)
    sample = SegDataSample(gt_sem_seg=PixelData(data=torch.zeros(1, 2, 2)), metainfo={"a": 1})
    pinned = PinnableBatch({"inputs": [torch.zeros(1)], "data_samples": [sample]}).pin_memory()
    assert pinned.content["data_samples"][0].gt_sem_seg.data.eq(1).all()
    (found,) = pinned.uploaded(torch.device("meta"))["data_samples"]
    assert found.gt_sem_seg.data.is_meta and found.a == 1


class Uploads(TorchDispatchMode):
    count = 0

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        result = op(*args, **(kwargs or {}))
        if op == torch.ops.aten._to_copy.default:
            self.count += result.is_meta and not args[0].is_meta
        return result


@pytest.mark.skipif(torch.__version__ < "2.4", reason="an older torch lacks some meta kernels")
@pytest.mark.parametrize("name", ["pspnet_r50_dsr_ade20k", "dsrnet_r18_fmd"])
def test_a_models_step_reads_and_uploads_nothing(name):
    """A meta tensor has no values, so any read of one raises."""
    cfg = load_config(name)
    if "decode_head" in cfg.model:
        cfg.model.decode_head.loss_decode = dict(type="CrossEntropyLoss", class_weight=[2] * 150)
    model, data = build(cfg).to("meta"), map_tensors(lambda x: x.to("meta"), batch(cfg))
    loss_of(model, *data)
    with Uploads() as uploads:
        loss_of(model, *data).backward()
    assert uploads.count == 0


class TestAnOpenBatchSize:
    def chosen(self, segmenter, monkeypatch, free, **options):
        monkeypatch.setattr(batch_size, "free_memory", lambda device: free)
        edits = {"train_dataloader.batch_size": None, "recipe.batch_size": 16}
        edits |= options.pop("cfg_options", {})
        result = train(segmenter, validate=False, cfg_options=edits, **{"iters": 1, **options})
        return stored(result.checkpoint)["meta"]["plan"]["images a step"]

    def test_it_is_the_recipes_or_as_much_as_fits(self, segmenter, monkeypatch):
        found = [self.chosen(segmenter, monkeypatch, free) for free in (0, 6e6, 1e9)]
        assert found == [4, 8, 16]

    def test_a_users_choice_is_kept(self, segmenter, monkeypatch):
        assert self.chosen(segmenter, monkeypatch, 1e9, batch_size=4) == 4
        edit = {"train_dataloader.batch_size": 4}
        assert self.chosen(segmenter, monkeypatch, 1e9, cfg_options=edit) == 4

    def test_a_resumed_run_keeps_its_own_on_a_larger_gpu(self, segmenter, monkeypatch):
        assert self.chosen(segmenter, monkeypatch, 0) == 4
        assert self.chosen(segmenter, monkeypatch, 1e9, resume=True, iters=2) == 4

    def test_the_ade20k_configs_leave_it_open(self):
        cfg = load_config("pspnet_r50_dsr_ade20k")
        assert cfg.train_dataloader.batch_size is None and cfg.recipe.batch_size == 16
