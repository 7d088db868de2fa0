_base_ = ["../baselines/gap_r50_gtos.py"]
model = dict(neck=dict(type="mmtex.CLASSPooling"))
