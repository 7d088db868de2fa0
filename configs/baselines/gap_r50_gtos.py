_base_ = ["gap_r18_gtos.py"]
model = dict(backbone=dict(name="resnet50.tv_in1k"))
