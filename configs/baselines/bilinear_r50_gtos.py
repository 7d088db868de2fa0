_base_ = ["gap_r50_gtos.py"]
model = dict(neck=dict(type="mmtex.BilinearPooling"))
