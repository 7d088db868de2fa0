_base_ = ["gap_r18_fmd.py"]
model = dict(backbone=dict(name="vgg19.tv_in1k", out_indices=(3, 4)))  # conv4_4 and conv5_4.
