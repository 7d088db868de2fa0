_base_ = ["../baselines/gap_vgg19_kth.py"]
model = dict(neck=dict(type="mmtex.DSRPooling"))
