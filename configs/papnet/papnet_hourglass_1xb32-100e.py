# The paper's pre-attention stage at full length. Give the trained pose stage as load_from.
# The paper gives no schedule, so this is the pose stage's, shortened.
_base_ = "papnet_hourglass_1xb32-3e.py"

train_dataloader = dict(num_workers=4)
train_cfg = dict(max_epochs=100, val_interval=10)
optim_wrapper = dict(_delete_=True, optimizer=dict(type="Adam", lr=5e-4))
param_scheduler = [
    dict(type="LinearLR", start_factor=0.001, by_epoch=False, end=500),
    dict(type="MultiStepLR", milestones=[80, 95], gamma=0.1),
]
