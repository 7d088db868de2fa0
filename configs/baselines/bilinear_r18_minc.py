_base_ = ["gap_r18_minc.py"]
model = dict(neck=dict(type="mmtex.BilinearPooling"))
