_base_ = ["../baselines/gap_r50_minc.py"]
model = dict(
    neck=dict(
        type="mmtex.ConcatPooling",
        poolings=[dict(type="mmtex.DSRPooling"), dict(type="mmtex.CLASSPooling", average=False)],
    )
)
