# The paper's PSPNet+DSR on your own images, which are resized as ADE20K's are. It wants a GPU.
_base_ = ["../dsr/pspnet_r50_dsr_ade20k.py"]
model = dict(decode_head=dict(num_classes=None), auxiliary_head=dict(num_classes=None))

folder = dict(_delete_=True, type="mmtex.SegmentationFolder", data_root="data/custom", split=1)
train_dataloader = dict(dataset=dict(folder, subset="train", pipeline=_base_.train_pipeline))
val_dataloader = dict(dataset=dict(folder, subset="val", pipeline=_base_.test_pipeline))
test_dataloader = dict(dataset=dict(folder, subset="test", pipeline=_base_.test_pipeline))
del folder

# ADE20K's recipe at a quarter of its batch, and short enough for a few thousand images.
recipe = dict(batch_size=4, iters=10000)
optim_wrapper = dict(optimizer=dict(lr=0.0025))
param_scheduler = [dict(type="PolyLR", eta_min=2.5e-5, power=0.9, end=10000, by_epoch=False)]
train_cfg = dict(max_iters=10000, val_interval=1000)
default_hooks = dict(
    checkpoint=dict(interval=1000), preview=dict(type="mmtex.OverlayHook", preview=4)
)
