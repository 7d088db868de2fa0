data_root = "data/ade/ADEChallengeData2016"

train_pipeline = [
    dict(type="mmtex.LoadImageFromFile"),
    dict(type="mmtex.LoadAnnotations"),
    dict(type="RandomResize", scale=(2048, 512), ratio_range=(0.5, 2.0), keep_ratio=True),
    dict(type="mmtex.RandomCrop", crop_size=(512, 512), cat_max_ratio=0.75),
    dict(type="mmtex.RandomFlip", prob=0.5),
    dict(type="mmtex.PhotoMetricDistortion"),
    dict(type="mmtex.PackSegInputs"),
]
# mmseg's inferencers look for the first step by its bare name.
test_pipeline = [
    dict(type="LoadImageFromFile", _scope_="mmtex"),
    dict(type="Resize", scale=(2048, 512), keep_ratio=True),
    dict(type="mmtex.LoadAnnotations"),  # After Resize, so that scores are at the original size.
    dict(type="PackSegInputs"),
]

train_dataloader = dict(
    batch_size=None,  # The runner takes as much of the recipe's batch as fits, and 4 at least.
    num_workers=4,
    sampler=dict(type="InfiniteSampler", shuffle=True),
    dataset=dict(
        type="mmtex.ADE20K",
        data_root=data_root,
        data_prefix=dict(img_path="images/training", seg_map_path="annotations/training"),
        pipeline=train_pipeline,
    ),
)
val_dataloader = dict(
    batch_size=1,
    num_workers=4,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(
        type="mmtex.ADE20K",
        data_root=data_root,
        data_prefix=dict(img_path="images/validation", seg_map_path="annotations/validation"),
        pipeline=test_pipeline,
    ),
)
test_dataloader = val_dataloader
