_base_ = ["../baselines/pspnet_r18-c4_camvid.py"]
model = dict(refiner=dict(type="mmtex.DetailRefiner"))
