# The paper's PAPNet. This trains its pre-attention stage: give the pose stage as load_from.
_base_ = [
    "../_base_/default_runtime.py",
    "../_base_/papnet_hourglass.py",
    "../_base_/pose_data.py",
    "../_base_/muon_schedule.py",
]

model = dict(stage="pre_attention")

train_pipeline = [
    dict(type="LoadRGBD"),
    dict(type="RandomAttentionView", size=224, no_depth=0.25),
    dict(type="CameraDistortion"),
    dict(type="mmpose.PackPoseInputs", meta_keys=()),
]
train_dataloader = dict(
    batch_size=32,
    drop_last=True,
    sampler=dict(type="DefaultSampler", shuffle=True),
    dataset=dict(
        type="MixedDataset",
        datasets=[
            dict(_base_.coco_train, subjects="images", pipeline=train_pipeline),
            dict(_base_.composed, pipeline=train_pipeline),
            dict(_base_.nobody, pipeline=train_pipeline),
        ],
        counts=[None, 2000, None],
    ),
)

train_cfg = dict(by_epoch=True, max_epochs=3)
