# The default model, whole. This trains its verifier: give the two trained stages as load_from.
_base_ = "papnet_mobile_pose_1xb64-48e.py"

model = dict(
    stage="verifier",
    verifier=dict(
        type="mmpose.TopdownPoseEstimator",
        backbone=dict(_base_.trunk, type="mmhri.FrozenTrunk"),
        head=dict(type="mmhri.VerifierHead", in_channels=960),
    ),
)

train_pipeline = [
    dict(type="LoadRGBD", cache_mb=2000),
    dict(type="RandomPoseCrop", size=192, nobody=0.1, cut_off=0.2, degrees=8),
    dict(type="CameraDistortion"),
    dict(type="mmpose.PackPoseInputs", meta_keys=()),
]
decoy_pipeline = [train_pipeline[0], dict(type="FindDecoy"), *train_pipeline[1:]]
train_dataloader = dict(
    dataset=dict(
        datasets=[
            dict(_base_.coco_train, pipeline=train_pipeline),
            dict(_base_.lsp, pipeline=train_pipeline),
            dict(_base_.iri, pipeline=train_pipeline),
            dict(_base_.rendered, crowd=(1, 1), distance=(1.3, 5), pipeline=train_pipeline),
            dict(_base_.nobody, pipeline=decoy_pipeline),
        ],
        counts=[3000, 400, 400, 200, 3200],
    ),
)

train_cfg = dict(max_epochs=4, val_interval=4)
optim_wrapper = dict(optimizer=dict(_delete_=True, type="AdamW", lr=3e-3, weight_decay=1.0))
