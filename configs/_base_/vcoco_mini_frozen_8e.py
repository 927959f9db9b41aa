# A short run for a CPU: the trunk is frozen, and sees each picture once.
_base_ = "vcoco_mini_150e.py"

pipeline = [
    dict(type="LoadRGBD"),
    dict(type="mmdet.Resize", scale=(640, 640), keep_ratio=True),
    dict(type="PackHOIInputs"),
]
train_dataloader = dict(
    batch_size=8,
    num_workers=0,
    dataset=dict(pipeline=[pipeline[0], dict(type="LoadPairs"), *pipeline[1:]]),
)
val_dataloader = dict(dataset=dict(pipeline=pipeline))
test_dataloader = dict(dataset=dict(pipeline=pipeline))

train_cfg = dict(max_epochs=8, val_interval=4)
optim_wrapper = dict(
    type="BFloat16OptimWrapper",
    optimizer=dict(lr=2e-4, fused=True),
    # New layers must learn in a few hundred steps.
    paramwise_cfg=dict(
        custom_keys=dict(verb_classifier=dict(lr_mult=20), sampler=dict(lr_mult=20))
    ),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.1, by_epoch=False, end=20),
    dict(type="PolyLR", power=1.0, eta_min=1e-6, convert_to_iter_based=True),
]
