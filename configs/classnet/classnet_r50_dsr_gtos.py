_base_ = ["../baselines/gap_r50_gtos.py"]
model = dict(
    neck=dict(
        type="mmtex.ConcatPooling",
        poolings=[
            dict(type="mmtex.DSRPooling", kernel_size=5),
            dict(type="mmtex.CLASSPooling", average=False),
        ],
    )
)
