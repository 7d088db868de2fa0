_base_ = [
    "../_base_/models/classifier_r18.py",
    "../_base_/datasets/dtd.py",
    "../_base_/schedules/cosine_30e.py",
    "../_base_/classification_runtime.py",
]
model = dict(head=dict(num_classes=47))
