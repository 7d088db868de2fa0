_base_ = ["../baselines/gap_vgg19_dtd.py"]
model = dict(neck=dict(type="mmtex.DSRPooling"))
