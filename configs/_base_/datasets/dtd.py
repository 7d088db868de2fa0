_base_ = ["textures_224.py"]
train_dataloader = val_dataloader = test_dataloader = dict(
    dataset=dict(type="mmtex.DTD", data_root="data/dtd")
)
