_base_ = ["../baselines/gap_r50_fmd.py"]
model = dict(neck=dict(type="mmtex.DSRPooling"))
