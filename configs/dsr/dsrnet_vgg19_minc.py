_base_ = ["../baselines/gap_vgg19_minc.py"]
model = dict(neck=dict(type="mmtex.DSRPooling"))
