_base_ = ["gap_r18_gtos.py"]
model = dict(neck=dict(type="mmtex.DEPPooling"))
