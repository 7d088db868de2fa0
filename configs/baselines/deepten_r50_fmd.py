_base_ = ["gap_r50_fmd.py"]
model = dict(neck=dict(type="mmtex.DeepTENPooling"))
