# The paper's pose stage, on a short schedule. Train this first.
_base_ = [
    "../_base_/default_runtime.py",
    "../_base_/papnet_hourglass.py",
    "../_base_/pose_data.py",
    "../_base_/muon_schedule.py",
]

model = dict(stage="pose")

train_pipeline = [
    dict(type="LoadRGBD"),
    dict(type="RandomPoseCrop", size=192),
    dict(type="CameraDistortion"),
    dict(type="mmpose.GenerateTarget", encoder=_base_.codec),
    dict(type="mmpose.PackPoseInputs", meta_keys=()),
]
train_dataloader = dict(
    batch_size=32,
    drop_last=True,
    sampler=dict(type="DefaultSampler", shuffle=True),
    dataset=dict(
        type="MixedDataset",
        datasets=[dict(data, pipeline=train_pipeline) for data in (_base_.coco_train, _base_.lsp)],
        counts=[None, None],
    ),
)

train_cfg = dict(by_epoch=True, max_epochs=4, val_interval=2)
