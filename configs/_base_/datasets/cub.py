_base_ = ["fine_grained_448.py"]
train_dataloader = val_dataloader = test_dataloader = dict(
    dataset=dict(type="mmtex.CUB", data_root="data/CUB_200_2011")
)
