# Fine-tuning that a laptop finishes in minutes. --iters lengthens it.
recipe = dict(batch_size=4, iters=600)

optim_wrapper = dict(
    type="OptimWrapper",
    optimizer=dict(type="AdamW", lr=0.003),
    paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.1))),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.04, end=60, by_epoch=False),
    dict(type="CosineAnnealingLR", begin=60, end=600, by_epoch=False),
]
train_cfg = dict(type="IterBasedTrainLoop", max_iters=600, val_interval=300)
default_hooks = dict(
    logger=dict(type="LoggerHook", interval=50, log_metric_by_epoch=False),
    checkpoint=dict(type="mmtex.CheckpointHook", by_epoch=False, interval=300, max_keep_ckpts=2),
)
