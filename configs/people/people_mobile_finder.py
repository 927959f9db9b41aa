# The default pose model's fourth run: the finder alone, in larger batches and on near people too.
# Set load_from to the last checkpoint of people_mobile_robust.py.
_base_ = "people_mobile_robust.py"

model = dict(finder=dict(backbone=dict(frozen_stages=0)))
train_dataloader = dict(dataset=dict(scenes=32, crops=0, misses=0, near=0.16, distort_every=4))
optim_wrapper = dict(optimizer=dict(lr=1.4e-3))
train_cfg = dict(max_iters=3000, val_interval=3000)
custom_hooks = [dict(type="ClockScheduleHook", warm_up_steps=40)]
