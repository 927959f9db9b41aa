# The teacher of people_patches_distilled.py. It is too slow for a robot.
_base_ = ["../_base_/people_data.py", "../_base_/people_teacher.py"]

train_dataloader = dict(
    dataset=dict(sources=_base_.labelled, scenes=48, crops=144, misses=16, distortion=0.4)
)
optim_wrapper = dict(
    type="BFloat16OptimWrapper",
    optimizer=dict(type="AdamW", lr=2e-3, weight_decay=0.05),
    constructor="TrunkRateConstructor",
    paramwise_cfg=dict(trunk_share=0.04),
    clip_grad=dict(max_norm=3, foreach=True),
)
train_cfg = dict(by_epoch=False, max_iters=3000, val_interval=3000)
custom_hooks = [dict(type="ClockScheduleHook", warm_up_steps=120)]
