_base_ = ["../baselines/encnet_r50_ade20k.py"]
model = dict(neck=dict(type="mmtex.DSRNeck", in_channels=2048))
