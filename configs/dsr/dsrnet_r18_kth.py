_base_ = ["../baselines/gap_r18_kth.py"]
model = dict(neck=dict(type="mmtex.DSRPooling"))
