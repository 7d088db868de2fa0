_base_ = ["gap_r50_gtos-mobile.py"]
model = dict(neck=dict(type="mmtex.DeepTENPooling"))
