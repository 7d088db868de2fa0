_base_ = [
    "../_base_/models/classifier_r18.py",
    "../_base_/datasets/gtos-mobile.py",
    "../_base_/schedules/cosine_30e.py",
    "../_base_/classification_runtime.py",
]
model = dict(head=dict(num_classes=31))
optim_wrapper = dict(optimizer=dict(lr=0.002))
