# A PSPNet for a laptop: ResNet-18 up to its third stage, at stride 8, with no auxiliary head.
_base_ = [
    "../_base_/models/pspnet_r50.py",
    "../_base_/datasets/camvid.py",
    "../_base_/schedules/cosine_600.py",
    "../_base_/segmentation_runtime.py",
]
model = dict(
    data_preprocessor=dict(size=(192, 192)),
    backbone=dict(
        depth=18,
        num_stages=3,
        strides=(1, 2, 1),
        dilations=(1, 1, 2),
        out_indices=(0, 1, 2),
        init_cfg=dict(checkpoint="hf://timm/resnet18.tv_in1k"),
    ),
    decode_head=dict(
        in_channels=256,
        in_index=2,
        channels=64,
        num_classes=11,
        loss_decode=dict(type="mmtex.BalancedLoss"),
    ),
    auxiliary_head=None,
)
val_evaluator = test_evaluator = [_base_.val_evaluator, dict(type="mmtex.BoundaryIoU")]
