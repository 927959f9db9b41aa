# The shipped hand stage's first run, for a CPU: a smaller crop, fewer trained layers, and gentler
# augmentation.
_base_ = "handnet_mobile_1xb512-12k.py"

size = 80
model = dict(size=size, for_cpu=True, dropout=0.0)

pipeline = [
    dict(
        type="RandomHandView",
        size=size,
        fill=(0.36, 0.8),
        shift=0.1,
        close=0.55,
        degrees=9,
        spin=0.06,
        paste=0.1,
    ),
    dict(type="RandomLighting", grey=0.05, dark=0.03),
    dict(type="RandomVideoLoss", resolutions=(32, 48, None, None, None), motion=0.1),
]
folders = dict(hagrid_crops=2, hagrid_photos=5, iri=3, isogd=1, coco=1, rendered=2)
train_dataloader = dict(batch_size=128, dataset=dict(pipeline=pipeline, folders=folders))
val_dataloader = test_dataloader = dict(dataset=dict(pipeline=pipeline))

train_cfg = dict(max_iters=4100, val_interval=4100)
optim_wrapper = dict(paramwise_cfg=dict(custom_keys=dict(hand_trunk=dict(lr_mult=0.13))))
custom_hooks = [dict(type="ClockScheduleHook", seconds=None, warm_up_steps=15)]
default_hooks = dict(checkpoint=dict(interval=250))
