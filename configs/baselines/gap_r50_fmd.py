_base_ = ["gap_r18_fmd.py"]
model = dict(backbone=dict(name="resnet50.tv_in1k"))
