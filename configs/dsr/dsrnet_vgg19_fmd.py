_base_ = ["../baselines/gap_vgg19_fmd.py"]
model = dict(neck=dict(type="mmtex.DSRPooling"))
