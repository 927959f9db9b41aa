# The paper's pre-attention stage, on a short schedule. Give the trained pose stage as load_from.
_base_ = [
    "../_base_/default_runtime.py",
    "../_base_/papnet_hourglass.py",
    "../_base_/pose_data.py",
    "../_base_/muon_schedule.py",
]

model = dict(stage="pre_attention")

# A quarter of the pictures of nobody is kept out of training, to fit the threshold on.
empty = dict(_base_.nobody, hold_out_every=4)
custom_hooks = [dict(type="FitPresenceHook", dataset=dict(empty, part="held_out"))]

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
            dict(empty, part="fit", pipeline=train_pipeline),
        ],
        counts=[None, 2000, None],
    ),
)

# Testing also counts the pictures of nobody in which somebody is found.
empty_test = dict(
    type="NobodyDataset",
    data_root=_base_.data_root + "/coco/nobody/val",
    pipeline=_base_.test_pipeline,
)
test_dataloader = dict(
    dataset=dict(
        _delete_=True,
        type="MixedDataset",
        datasets=[_base_.test_dataloader.dataset, empty_test],
        counts=[None, None],
    )
)

train_cfg = dict(by_epoch=True, max_epochs=3)
