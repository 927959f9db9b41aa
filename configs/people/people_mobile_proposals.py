# The default pose model's second run: the pose stage alone, which also learns to refuse the
# finder's mistakes. Set load_from to the last checkpoint of people_mobile.py.
_base_ = "people_mobile.py"

train_dataloader = dict(dataset=dict(scenes=0, crops=26, misses=10, distort_every=6, jitter=0.6))
optim_wrapper = dict(optimizer=dict(lr=9e-4))
train_cfg = dict(max_iters=2650, val_interval=2650)
custom_hooks = [
    dict(type="ClockScheduleHook", warm_up_steps=40),
    dict(type="ProposalsHook", scenes=8000),
]
