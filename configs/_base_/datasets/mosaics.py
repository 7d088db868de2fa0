data_root = "data/mosaics"  # Made on first use.

# mmseg's inferencers look for the first step by its bare name.
test_pipeline = [
    dict(type="LoadImageFromFile", _scope_="mmtex"),
    dict(type="mmtex.LoadAnnotations"),
    dict(type="PackSegInputs"),
]

train_dataloader = dict(
    batch_size=8,
    sampler=dict(type="InfiniteSampler", shuffle=True),
    dataset=dict(
        type="mmtex.TextureMosaics",
        data_root=data_root,
        subset="train",
        pipeline=[
            dict(type="mmtex.LoadImageFromFile"),
            dict(type="mmtex.LoadAnnotations"),
            dict(type="RandomFlip", prob=0.5),
            dict(type="PackSegInputs"),
        ],
    ),
)
val_dataloader = dict(
    batch_size=1,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(
        type="mmtex.TextureMosaics",
        data_root=data_root,
        subset="val",
        pipeline=test_pipeline,
    ),
)
test_dataloader = val_dataloader
