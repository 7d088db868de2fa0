import pytest
import torch
from mmengine import Config
from mmengine.registry import PARAM_SCHEDULERS

from mmtex.apis import load_config
from mmtex.config.recipe import adapt_to_batch, adapt_to_data
from mmtex.config.schedule import set_length

FOUR = {"train_dataloader.batch_size": 4}


def adapted(processes, **options):
    cfg = load_config("pspnet_r50_dsr_ade20k", cfg_options={**FOUR, **options})
    return cfg, adapt_to_batch(cfg, processes)


def rates(cfg, steps):
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=1.0)
    schedulers = [
        PARAM_SCHEDULERS.build({**s, "optimizer": optimizer}) for s in cfg.param_scheduler
    ]
    for _ in range(steps):
        yield optimizer.param_groups[0]["lr"]
        optimizer.step()
        for scheduler in schedulers:
            scheduler.step()


def test_the_recipes_own_batch_changes_nothing():
    cfg, account = adapted(4)
    assert cfg.to_dict() == load_config("pspnet_r50_dsr_ade20k", cfg_options=FOUR).to_dict()
    assert account == "16 in all (4 x 4 processes), as in the recipe"


@pytest.mark.parametrize("processes", [1, 2, 8])
def test_another_batch_sees_as_many_images_at_the_same_rate_for_each(processes):
    cfg, account = adapted(processes)
    total, (poly,) = 4 * processes, cfg.param_scheduler
    assert cfg.train_cfg.max_iters * total == poly.end * total == 160000 * 16
    assert cfg.train_cfg.val_interval * 10 == cfg.train_cfg.max_iters
    assert (cfg.optim_wrapper.optimizer.lr, poly.eta_min) == pytest.approx(
        (0.01 * total / 16, 1e-4 * total / 16)
    )
    assert "against the recipe's 16; learning rate x" in account

    once = cfg.to_dict()
    adapt_to_batch(cfg, processes)
    assert cfg.to_dict() == once


def test_accumulating_to_the_recipes_batch_keeps_its_rate_and_updates():
    cfg, _ = adapted(1, **{"optim_wrapper.accumulative_counts": 4})
    assert (cfg.optim_wrapper.optimizer.lr, cfg.train_cfg.max_iters) == (0.01, 640000)


def test_adam_is_scaled_by_the_square_root():
    cfg, _ = adapted(1, **{"optim_wrapper.optimizer.type": "AdamW"})
    assert cfg.optim_wrapper.optimizer.lr == pytest.approx(0.005)


def test_a_length_that_the_user_chose_is_kept():
    cfg, _ = adapted(1, **{"train_cfg.max_iters": 50})
    assert cfg.train_cfg.max_iters == 50


def warm_then_step(by_epoch):
    return Config(
        dict(
            train_cfg={"max_epochs" if by_epoch else "max_iters": 100},
            param_scheduler=[
                dict(type="LinearLR", start_factor=0.25, end=20, by_epoch=by_epoch),
                dict(type="MultiStepLR", milestones=[60], gamma=0.1, by_epoch=by_epoch),
            ],
        )
    )


@pytest.mark.parametrize("by_epoch", [True, False])
def test_a_shorter_run_keeps_the_shape_of_its_schedule(by_epoch):
    set_length(cfg := warm_then_step(by_epoch), 20, by_epoch=False)
    assert list(rates(cfg, 20)) == pytest.approx([0.25, 0.5, 0.75] + [1] * 9 + [0.1] * 8)
    assert not any(scheduler.by_epoch for scheduler in cfg.param_scheduler)


def test_a_warm_up_too_short_to_end_is_dropped():
    set_length(cfg := warm_then_step(False), 5, by_epoch=False)
    assert list(rates(cfg, 5)) == pytest.approx([1, 1, 1, 0.1, 0.1])


def test_a_stock_config_whose_auto_scale_lr_is_off_keeps_its_rate():
    cfg = load_config("mmpretrain::resnet/resnet18_8xb32_in1k.py")
    adapt_to_batch(cfg, 1)
    assert cfg.auto_scale_lr.base_batch_size == 256 and cfg.optim_wrapper.optimizer.lr == 0.1


@pytest.mark.parametrize("images, steps", [(1, 300), (16, 600), (1600, 6000)])
def test_the_length_of_a_run_on_own_masks_follows_their_number_once(images, steps):
    adapt_to_data(cfg := load_config("segmentation"), images)
    assert cfg.train_cfg.max_iters == cfg.param_scheduler[-1].end == steps
    assert cfg.recipe.images is None


def test_a_length_that_someone_chose_does_not_follow_the_data():
    adapt_to_data(cfg := load_config("segmentation", cfg_options={"train_cfg.max_iters": 77}), 1600)
    assert cfg.train_cfg.max_iters == 77
