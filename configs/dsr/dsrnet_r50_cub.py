# The paper's "ResNet-50 + DSR".
_base_ = ["../baselines/gap_r50_cub.py"]
model = dict(neck=dict(type="mmtex.DSRPooling", spatial_order=False))
