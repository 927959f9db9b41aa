# A check that SSRT can learn: it is scored on the 20 pictures that it trains on.
_base_ = "ssrt_r50-frozen_1xb8-8e_vcoco-mini.py"

model = dict(support_generator=dict(noise=0.0))
train_dataloader = dict(batch_size=4, dataset=dict(indices=20))
val_dataloader = dict(dataset=dict(part="fit", indices=20))
train_cfg = dict(max_epochs=80, val_interval=80)
default_hooks = dict(checkpoint=dict(interval=80))
