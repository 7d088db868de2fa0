_base_ = ["../baselines/gap_vgg19_gtos.py"]
model = dict(neck=dict(type="mmtex.DSRPooling", kernel_size=5))
