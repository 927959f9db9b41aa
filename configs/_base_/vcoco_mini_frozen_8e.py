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
# In a few hundred steps, Muon gets further than AdamW.
optim_wrapper = dict(
    _delete_=True,
    type="BFloat16OptimWrapper",
    constructor="mmhri.MergedGroupsConstructor",
    optimizer=dict(type="mmhri.TimmMuon", lr=2e-3, weight_decay=1e-4, nesterov=True, ns_steps=3),
    paramwise_cfg=dict(custom_keys=dict(verb_classifier=dict(lr_mult=2), sampler=dict(lr_mult=2))),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.1, by_epoch=False, end=20),
    dict(type="PolyLR", power=1.0, eta_min=1e-6, convert_to_iter_based=True),
]
