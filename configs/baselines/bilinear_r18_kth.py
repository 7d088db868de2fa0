_base_ = ["gap_r18_kth.py"]
model = dict(neck=dict(type="mmtex.BilinearPooling"))
