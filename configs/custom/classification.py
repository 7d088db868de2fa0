# Your own images: --data-root holds <class>/*, or train/<class>/* and val/<class>/* (or test/).
_base_ = [
    "../_base_/models/classifier_r18.py",
    "../_base_/datasets/textures_224.py",
    "../_base_/schedules/cosine_30e.py",
    "../_base_/classification_runtime.py",
]
train_dataloader = dict(
    batch_size=16, dataset=dict(type="mmtex.ImageFolder", data_root="data/custom")
)
val_dataloader = dict(dataset=dict(type="mmtex.ImageFolder", data_root="data/custom", subset="val"))
test_dataloader = dict(dataset=dict(type="mmtex.ImageFolder", data_root="data/custom"))

# The best recipe of docs/results.md. It pools plainly, since CLASS and DSR did no better there.
model = dict(backbone=dict(norm_eval=True))
recipe = dict(batch_size=16)
optim_wrapper = dict(
    optimizer=dict(lr=0.0003),
    paramwise_cfg=dict(custom_keys=dict(neck=dict(lr_mult=30), head=dict(lr_mult=30))),
)
