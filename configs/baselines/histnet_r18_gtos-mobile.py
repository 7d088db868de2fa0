_base_ = ["gap_r18_gtos-mobile.py"]
model = dict(neck=dict(type="mmtex.HistNetPooling"))
