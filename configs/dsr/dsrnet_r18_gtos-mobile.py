_base_ = ["../baselines/gap_r18_gtos-mobile.py"]
model = dict(neck=dict(type="mmtex.DSRPooling"))
