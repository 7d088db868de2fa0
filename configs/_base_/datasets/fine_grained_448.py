# mmpretrain's preprocessing for CUB, at the DSR paper's 448 pixels.
_base_ = ["textures_224.py"]
read = [dict(type="mmtex.LoadImageFromFile"), dict(type="Resize", scale=600)]
pack = dict(type="mmpretrain.PackInputs")
centre = dict(type="CenterCrop", crop_size=448)
train_pipeline = [
    *read,
    dict(type="RandomCrop", crop_size=448),
    dict(type="RandomFlip", prob=0.5),
    pack,
]
test_pipeline = [*read, centre, pack]
tta_pipeline = [*read, centre, _base_.tta_pipeline[-1]]
del read, pack, centre

train_dataloader = dict(batch_size=16, dataset=dict(pipeline=train_pipeline))
val_dataloader = test_dataloader = dict(batch_size=16, dataset=dict(pipeline=test_pipeline))
