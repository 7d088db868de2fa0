# mmseg's inferencers look for the first step by its bare name.
read = [dict(type="LoadImageFromFile", _scope_="mmtex"), dict(type="mmtex.LoadAnnotations")]
train_pipeline = [
    *read,
    dict(type="mmtex.BalancedCrop", crop_size=(192, 192)),
    dict(type="mmtex.RandomFlip", prob=0.5),
    dict(type="mmtex.PhotoMetricDistortion"),
    dict(type="mmtex.PackSegInputs"),
]
test_pipeline = [*read, dict(type="PackSegInputs")]

camvid = dict(type="mmtex.CamVid", data_root="data/CamVid")
train_dataloader = dict(
    batch_size=4,
    num_workers=2,
    sampler=dict(type="InfiniteSampler", shuffle=True),
    dataset=dict(camvid, subset="train", pipeline=train_pipeline),
)
val_dataloader = dict(
    batch_size=1,
    num_workers=2,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(camvid, subset="val", pipeline=test_pipeline),
)
test_dataloader = dict(val_dataloader, dataset=dict(camvid, subset="test", pipeline=test_pipeline))
del read, camvid
