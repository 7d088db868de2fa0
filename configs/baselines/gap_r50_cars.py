_base_ = [
    "../_base_/models/classifier_r18.py",
    "../_base_/datasets/cars.py",
    "../_base_/schedules/cosine_100e.py",
    "../_base_/classification_runtime.py",
]
model = dict(backbone=dict(name="resnet50.tv_in1k", image_size=448), head=dict(num_classes=196))
