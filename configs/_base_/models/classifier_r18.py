# Any timm name works here. The widths and the input's normalisation follow from it.
model = dict(
    type="mmtex.ImageClassifier",
    backbone=dict(type="mmtex.TimmBackbone", name="resnet18.tv_in1k"),
    neck=dict(type="mmtex.AveragePooling"),
    head=dict(type="LinearClsHead", num_classes=None),
)
