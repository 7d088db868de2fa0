_base_ = ["../baselines/pspnet_r50-v1c_ade20k.py"]
model = dict(neck=dict(type="mmtex.DSRNeck", in_channels=2048))
