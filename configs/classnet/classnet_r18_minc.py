_base_ = ["../baselines/gap_r18_minc.py"]
model = dict(neck=dict(type="mmtex.CLASSPooling"))
