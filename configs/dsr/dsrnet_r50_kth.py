_base_ = ["../baselines/gap_r50_kth.py"]
model = dict(neck=dict(type="mmtex.DSRPooling"))
