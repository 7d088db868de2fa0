_base_ = ["../baselines/pspnet_r50_ade20k.py"]
model = dict(refiner=dict(type="mmtex.DetailRefiner"))
