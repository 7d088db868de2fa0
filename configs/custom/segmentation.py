# Your own images: --data-root holds them with their masks, or with a labelling tool's files.
_base_ = ["../_base_/schedules/cosine_600.py", "../_base_/segmentation_runtime.py"]

# Any timm name works here. The widths, the strides and the input's normalisation follow from it.
model = dict(
    type="mmtex.EncoderDecoder",
    data_preprocessor=dict(
        type="mmtex.SegDataPreProcessor",
        mean="backbone",
        bgr_to_rgb=True,
        size=(256, 256),
        test_cfg=dict(size_divisor=32),
    ),
    backbone=dict(type="mmtex.TimmBackbone", name="convnext_tiny.fb_in22k", dense=True),
    decode_head=dict(
        type="mmtex.PyramidHead",
        in_channels=None,
        strides=None,
        num_classes=None,
        loss_decode=dict(type="mmtex.BalancedLoss"),
    ),
    refiner=dict(type="mmtex.DetailRefiner"),
    scribble_loss=dict(type="mmtex.ScribbleLoss"),  # It does nothing with whole masks.
    train_cfg=dict(),
    test_cfg=dict(mode="whole", window=768),
)

# Nothing is resized, since a pore or a crack may be a few pixels wide. Hues are left alone, since
# they may be all that tells two phases apart.
# mmseg's inferencers look for the first step by its bare name.
read = [dict(type="LoadImageFromFile", _scope_="mmtex"), dict(type="mmtex.LoadAnnotations")]
train_pipeline = [
    *read,
    dict(type="mmtex.BalancedCrop", crop_size=(256, 256)),
    dict(type="mmtex.RandomFlip", prob=0.5),
    dict(
        type="mmtex.PhotoMetricDistortion",
        brightness_delta=24,
        contrast_range=(0.7, 1.3),
        saturation_range=(0.9, 1.1),
        hue_delta=1,
    ),
    dict(type="mmtex.PackSegInputs"),
]
test_pipeline = [*read, dict(type="mmtex.PackSegInputs")]
flips = [dict(type="RandomFlip", prob=chance) for chance in (0.0, 1.0)]
tta_pipeline = [read[0], dict(type="TestTimeAug", transforms=[flips, [read[1]], test_pipeline[2:]])]

folder = dict(type="mmtex.SegmentationFolder", data_root="data/custom", split=1)
train_dataloader = dict(
    batch_size=4,
    num_workers=2,
    sampler=dict(type="InfiniteSampler", shuffle=True),
    dataset=dict(folder, subset="train", pipeline=train_pipeline),
)
val_dataloader = dict(
    batch_size=1,
    num_workers=2,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(folder, subset="val", pipeline=test_pipeline),
)
test_dataloader = dict(val_dataloader, dataset=dict(folder, subset="test", pipeline=test_pipeline))
del read, flips, folder

# The schedule's steps are for 16 images. For others they go with the square root of their number.
recipe = dict(images=16)
optim_wrapper = dict(paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.03))))
default_hooks = dict(preview=dict(type="mmtex.OverlayHook", preview=4))
