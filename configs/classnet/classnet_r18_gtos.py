_base_ = ["../baselines/gap_r18_gtos.py"]
model = dict(neck=dict(type="mmtex.CLASSPooling"))
