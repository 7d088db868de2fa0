# mmseg's ADE20K recipe, made for 4 GPUs with 4 images each. The runner adapts it to other totals.
recipe = dict(batch_size=16, iters=160000)

optim_wrapper = dict(
    type="OptimWrapper", optimizer=dict(type="SGD", lr=0.01, momentum=0.9, weight_decay=0.0005)
)
param_scheduler = [
    dict(type="PolyLR", eta_min=1e-4, power=0.9, begin=0, end=160000, by_epoch=False)
]
train_cfg = dict(type="IterBasedTrainLoop", max_iters=160000, val_interval=16000)
default_hooks = dict(
    logger=dict(type="LoggerHook", interval=50, log_metric_by_epoch=False),
    checkpoint=dict(type="mmtex.CheckpointHook", by_epoch=False, interval=4000, max_keep_ckpts=3),
    visualization=dict(type="SegVisualizationHook"),
)
