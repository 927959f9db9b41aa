# The pose stage of PAPNet on a pretrained trunk. Train this first.
_base_ = [
    "../_base_/default_runtime.py",
    "../_base_/papnet_mobile.py",
    "../_base_/pose_data.py",
    "../_base_/muon_schedule.py",
]

model = dict(stage="pose")

train_pipeline = [
    dict(type="LoadRGBD", cache_mb=4000),
    dict(type="RandomPoseCrop", size=192, nobody=0.04, cut_off=0.2),
    dict(type="CameraDistortion", occlusion=0.35),
    dict(type="mmpose.PackPoseInputs", meta_keys=()),
]
train_dataloader = dict(
    batch_size=64,
    drop_last=True,
    sampler=dict(type="DefaultSampler", shuffle=True),
    dataset=dict(
        type="MixedDataset",
        datasets=[
            dict(_base_.coco_train, pipeline=train_pipeline),
            dict(_base_.lsp, pipeline=train_pipeline),
            dict(_base_.iri, pipeline=train_pipeline),
            dict(_base_.rendered, crowd=(1, 1), distance=(1.3, 3), pipeline=train_pipeline),
            dict(_base_.nobody, pipeline=train_pipeline),
        ],
        counts=[None, None, 1800, 700, None],
    ),
)

train_cfg = dict(by_epoch=True, max_epochs=48, val_interval=12)
