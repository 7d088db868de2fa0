# A PSPNet on a quarter-width ResNet-18, which two CPU cores train from scratch in a minute or two.
_base_ = [
    "../_base_/models/pspnet_r50.py",
    "../_base_/datasets/mosaics.py",
    "../_base_/segmentation_runtime.py",
]
model = dict(
    data_preprocessor=dict(size=(128, 128)),
    backbone=dict(depth=18, stem_channels=16, base_channels=16, init_cfg=None),
    decode_head=dict(in_channels=128, channels=32, num_classes=3),
    auxiliary_head=dict(in_channels=64, channels=16, num_classes=3),
)

recipe = dict(batch_size=8, iters=200)
optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="AdamW", lr=0.005))
param_scheduler = [dict(type="PolyLR", power=0.9, end=200, by_epoch=False)]
train_cfg = dict(type="IterBasedTrainLoop", max_iters=200, val_interval=200)
default_hooks = dict(
    logger=dict(type="LoggerHook", interval=20, log_metric_by_epoch=False),
    checkpoint=dict(type="mmtex.CheckpointHook", by_epoch=False, interval=200),
    preview=dict(type="mmtex.OverlayHook", preview=6),
)
