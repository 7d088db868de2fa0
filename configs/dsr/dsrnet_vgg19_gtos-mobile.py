_base_ = ["../baselines/gap_vgg19_gtos-mobile.py"]
model = dict(neck=dict(type="mmtex.DSRPooling"))
