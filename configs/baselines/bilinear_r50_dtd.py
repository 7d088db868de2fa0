_base_ = ["gap_r50_dtd.py"]
model = dict(neck=dict(type="mmtex.BilinearPooling"))
