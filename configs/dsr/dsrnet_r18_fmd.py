_base_ = ["../baselines/gap_r18_fmd.py"]
model = dict(neck=dict(type="mmtex.DSRPooling"))
