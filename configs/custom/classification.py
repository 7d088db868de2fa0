# Your own images: --data-root holds <class>/*, or train/<class>/* and val/<class>/* (or test/).
_base_ = [
    "../_base_/models/classifier_r18.py",
    "../_base_/datasets/textures_224.py",
    "../_base_/schedules/cosine_30e.py",
    "../_base_/classification_runtime.py",
]
model = dict(neck=dict(type="mmtex.CLASSPooling"))

train_dataloader = dict(dataset=dict(type="mmtex.ImageFolder", data_root="data/custom"))
val_dataloader = dict(dataset=dict(type="mmtex.ImageFolder", data_root="data/custom", subset="val"))
test_dataloader = dict(dataset=dict(type="mmtex.ImageFolder", data_root="data/custom"))

# A small data set has few steps in which to train the new layers.
optim_wrapper = dict(
    paramwise_cfg=dict(custom_keys=dict(neck=dict(lr_mult=10), head=dict(lr_mult=10)))
)
