data_root = "data/mosaics"  # Made on first use.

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
        pipeline=[
            dict(type="mmtex.LoadImageFromFile"),
            dict(type="mmtex.LoadAnnotations"),
            dict(type="PackSegInputs"),
        ],
    ),
)
test_dataloader = val_dataloader
