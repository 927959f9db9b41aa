# PAPNet on a pretrained trunk. This trains pre-attention: give the pose stage as load_from.
_base_ = [
    "../_base_/default_runtime.py",
    "../_base_/papnet_mobile.py",
    "../_base_/pose_data.py",
    "../_base_/muon_schedule.py",
]

model = dict(stage="pre_attention")

train_pipeline = [
    dict(type="LoadRGBD", cache_mb=4000),
    dict(type="RandomAttentionView", size=224, rivals=True, nobody=0.12, no_depth=0.25),
    dict(type="CameraDistortion"),
    dict(type="mmpose.PackPoseInputs", meta_keys=()),
]
photo_pipeline = [
    train_pipeline[0],
    dict(type="RandomErasePeople", probability=0.25),
    *train_pipeline[1:],
]
train_dataloader = dict(
    batch_size=64,
    drop_last=True,
    sampler=dict(type="DefaultSampler", shuffle=True),
    dataset=dict(
        type="MixedDataset",
        datasets=[
            dict(_base_.coco_train, subjects="images", pipeline=photo_pipeline),
            dict(_base_.composed, pipeline=train_pipeline),
            dict(_base_.lsp, pipeline=train_pipeline),
            dict(_base_.iri, subjects="images", pipeline=train_pipeline),
            dict(_base_.rendered, crowd=(0, 3), pipeline=train_pipeline),
            dict(_base_.nobody, pipeline=train_pipeline),
        ],
        counts=[None, 1300, 400, 400, 200, 800],
    ),
)

train_cfg = dict(by_epoch=True, max_epochs=32, val_interval=4)
optim_wrapper = dict(optimizer=dict(lr=3e-3))
