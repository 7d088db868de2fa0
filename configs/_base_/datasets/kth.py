_base_ = ["textures_224.py"]
train_dataloader = val_dataloader = test_dataloader = dict(
    dataset=dict(type="mmtex.KTHTIPS2b", data_root="data/KTH-TIPS2-b")
)
