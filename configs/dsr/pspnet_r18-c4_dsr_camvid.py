_base_ = ["../baselines/pspnet_r18-c4_camvid.py"]
model = dict(neck=dict(type="mmtex.DSRNeck", in_channels=256, channels=64))
