# The CLASS paper's recipe. The DSR paper gives none, so every pooling shares this one.
recipe = dict(batch_size=32)

optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="SGD", lr=0.001, momentum=0.9))
param_scheduler = [dict(type="CosineAnnealingLR", T_max=30, convert_to_iter_based=True)]
train_cfg = dict(by_epoch=True, max_epochs=30, val_interval=5)
