# QPIC's augmentation and the paper's schedule.
data_root = "{{$MMHRI_DATA:data}}"

resize = dict(
    type="RandomChoiceResize",
    scales=[(side, 1333) for side in range(480, 801, 32)],
    resize_type="mmdet.Resize",
    keep_ratio=True,
)
shrink = dict(resize, scales=[(400, 1333), (500, 1333), (600, 1333)])
train_pipeline = [
    dict(type="LoadRGBD"),
    dict(type="LoadPairs"),
    dict(type="mmdet.RandomFlip", prob=0.5),
    dict(type="ColorJitter", amount=0.4),
    dict(type="RandomChoice", transforms=[[resize], [shrink, dict(type="RandomPairCrop"), resize]]),
    dict(type="PackHOIInputs"),
]
test_pipeline = [
    dict(type="LoadRGBD"),
    dict(type="mmdet.Resize", scale=(1333, 800), keep_ratio=True),
    dict(type="PackHOIInputs"),
]

train_dataloader = dict(
    batch_size=2,
    num_workers=2,
    sampler=dict(type="DefaultSampler", shuffle=True),
    dataset=dict(pipeline=train_pipeline),
)
val_dataloader = dict(
    batch_size=1,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(pipeline=test_pipeline, test_mode=True),
)
test_dataloader = dict(val_dataloader)

train_cfg = dict(by_epoch=True, max_epochs=150, val_interval=5)
optim_wrapper = dict(
    constructor="mmhri.MergedGroupsConstructor",
    optimizer=dict(type="AdamW", lr=1e-4, weight_decay=1e-4),
    clip_grad=dict(max_norm=0.1),
    paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.1))),
)
param_scheduler = [dict(type="StepLR", step_size=65, gamma=0.1)]
