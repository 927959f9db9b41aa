# The default model's head on whole photographs, with no step before it: a start for your own data.
# Give the geometry's run as load_from.
_base_ = ["../_base_/default_runtime.py", "../_base_/qpic_r50.py", "../_base_/vcoco_mini_150e.py"]

model = dict(
    type="mmhri.FrozenDETRPairs",
    stage="appearance",
    bbox_head=dict(type="mmhri.PairHead", num_objects=80, num_verbs=24, _delete_=True),
)

pipeline = [
    dict(type="LoadRGBD", cache_mb=1000),
    dict(type="mmdet.Resize", scale=(800, 608), keep_ratio=True),
    dict(type="PackHOIInputs"),
]
flip = dict(type="mmdet.RandomFlip", prob=0.5)
train_dataloader = dict(
    batch_size=16,
    num_workers=0,
    dataset=dict(pipeline=[pipeline[0], dict(type="LoadPairs"), pipeline[1], flip, pipeline[2]]),
)
val_dataloader = dict(dataset=dict(pipeline=pipeline))
test_dataloader = dict(dataset=dict(pipeline=pipeline))

train_cfg = dict(max_epochs=8, val_interval=8)
default_hooks = dict(checkpoint=dict(interval=8))
optim_wrapper = dict(
    _delete_=True,
    type="BFloat16OptimWrapper",
    optimizer=dict(type="AdamW", lr=3e-3, weight_decay=0.5),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.1, by_epoch=False, end=20),
    dict(type="PolyLR", power=1.0, eta_min=1e-6, convert_to_iter_based=True),
]
