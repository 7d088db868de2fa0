_base_ = ["../baselines/gap_r50_dtd.py"]
model = dict(neck=dict(type="mmtex.CLASSPooling"))
