_base_ = [
    "../_base_/models/encnet_r50.py",
    "../_base_/datasets/ade20k.py",
    "../_base_/schedules/poly_160k.py",
    "../_base_/segmentation_runtime.py",
]
