_base_ = ["../baselines/gap_r18_dtd.py"]
model = dict(neck=dict(type="mmtex.DSRPooling"))
