# The paper's pose stage at full length. Train this first.
# The paper gives no schedule, so this is mmpose's for an hourglass on COCO.
_base_ = "papnet_hourglass_pose_1xb32-4e.py"

train_dataloader = dict(num_workers=4)
train_cfg = dict(max_epochs=210, val_interval=10)
optim_wrapper = dict(_delete_=True, optimizer=dict(type="Adam", lr=5e-4))
param_scheduler = [
    dict(type="LinearLR", start_factor=0.001, by_epoch=False, end=500),
    dict(type="MultiStepLR", milestones=[170, 200], gamma=0.1),
]
