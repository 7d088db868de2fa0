_base_ = ["../baselines/gap_r50_minc.py"]
model = dict(neck=dict(type="mmtex.DSRPooling"))
