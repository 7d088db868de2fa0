_base_ = ["gap_r18_dtd.py"]
model = dict(neck=dict(type="mmtex.DEPPooling"))
