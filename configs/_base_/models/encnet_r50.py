_base_ = ["dilated_r50.py"]
model = dict(
    decode_head=dict(
        type="mmtex.EncHead",
        in_channels=[512, 1024, 2048],
        in_index=(1, 2, 3),
        num_codes=32,
        loss_se_decode=dict(type="CrossEntropyLoss", use_sigmoid=True, loss_weight=0.2),
    )
)
