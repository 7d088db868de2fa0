# The CLASS paper's preprocessing. A data set's file adds its type and folder.
read = [dict(type="mmtex.LoadImageFromFile"), dict(type="Resize", scale=(256, 256))]
pack = dict(type="mmpretrain.PackInputs")  # Its inferencer builds this in whatever scope is set.
centre = dict(type="CenterCrop", crop_size=224)
train_pipeline = [
    *read,
    dict(type="RandomCrop", crop_size=224),
    dict(type="RandomFlip", prob=0.5),
    pack,
]
test_pipeline = [*read, centre, pack]
flips = [dict(type="RandomFlip", prob=chance) for chance in (0.0, 1.0)]
tta_pipeline = [*read, centre, dict(type="TestTimeAug", transforms=[flips, [pack]])]
del read, pack, centre, flips

train_dataloader = dict(
    batch_size=32,
    num_workers=4,
    sampler=dict(type="DefaultSampler", shuffle=True),
    collate_fn=dict(type="default_collate"),
    dataset=dict(subset="train", split=1, pipeline=train_pipeline),
)
val_dataloader = dict(
    batch_size=32,
    num_workers=4,
    sampler=dict(type="DefaultSampler", shuffle=False),
    collate_fn=dict(type="default_collate"),
    dataset=dict(subset="test", split=1, pipeline=test_pipeline),
)
test_dataloader = val_dataloader
