# Your own images: --data-root holds <class>/*, or train/<class>/* and val/<class>/* (or test/).
_base_ = [
    "../_base_/models/classifier_r18.py",
    "../_base_/datasets/textures_224.py",
    "../_base_/schedules/cosine_30e.py",
    "../_base_/classification_runtime.py",
]

# The whole image is seen. The papers' crops would hide a defect at its edge.
read = [dict(type="mmtex.LoadImageFromFile"), dict(type="Resize", scale=(224, 224))]
pack = dict(type="mmpretrain.PackInputs")
train_pipeline = [*read, dict(type="RandomFlip", prob=0.5), pack]
test_pipeline = [*read, pack]
tta_pipeline = [*read, _base_.tta_pipeline[-1]]

folder = dict(type="mmtex.ImageFolder", data_root="data/custom")
train_dataloader = dict(batch_size=16, dataset=dict(folder, pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(folder, subset="val", pipeline=test_pipeline))
test_dataloader = dict(dataset=dict(folder, pipeline=test_pipeline))
del read, pack, folder

# The best recipe of docs/results.md. It pools plainly, since CLASS and DSR did no better there.
model = dict(backbone=dict(norm_eval=True))
recipe = dict(batch_size=16)
optim_wrapper = dict(
    optimizer=dict(lr=0.0003),
    paramwise_cfg=dict(custom_keys=dict(neck=dict(lr_mult=30), head=dict(lr_mult=30))),
)
