_base_ = ["../baselines/pspnet_tiny_mosaics.py"]
model = dict(neck=dict(type="mmtex.DSRNeck", in_channels=128, channels=32, query_channels=16))
