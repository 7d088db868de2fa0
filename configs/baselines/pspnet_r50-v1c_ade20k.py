# The deep-stem backbone of mmseg's own checkpoints.
_base_ = ["pspnet_r50_ade20k.py"]
model = dict(
    backbone=dict(type="ResNetV1c", init_cfg=dict(checkpoint="hf://timm/resnet50c.gluon_in1k"))
)
