_base_ = ["gap_r50_kth.py"]
model = dict(neck=dict(type="mmtex.DEPPooling"))
