_base_ = ["textures_224.py"]
train_dataloader = val_dataloader = test_dataloader = dict(
    dataset=dict(type="mmtex.MINC2500", data_root="data/minc-2500")
)
