_base_ = ["../baselines/gap_r50_gtos-mobile.py"]
model = dict(neck=dict(type="mmtex.DSRPooling"))
