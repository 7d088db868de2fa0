_base_ = ["gap_r50_minc.py"]
model = dict(neck=dict(type="mmtex.DEPPooling"))
