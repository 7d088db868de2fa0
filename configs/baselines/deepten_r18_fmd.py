_base_ = ["gap_r18_fmd.py"]
model = dict(neck=dict(type="mmtex.DeepTENPooling"))
