# The default pose model's first run. It starts from a PAPNet's weights, and trains on a CPU.
_base_ = ["../_base_/people_data.py"]

trunk = dict(
    type="BgrMobileTrunk",
    name="mobilenetv4_conv_small.e2400_r224_in1k",
    pretrained=False,
    frozen_stages=1,
)
decoder = dict(type="LightDecoder", in_channels=(64, 96, 128))

model = dict(
    type="PeopleNet",
    settings=dict(
        scene_size=256,
        pose_size=192,
        min_score=0.15,
        min_confidence=0.85,
        sure_score=0.75,
        min_presence=0.3,
    ),
    finder=dict(
        backbone=trunk,
        neck=dict(decoder, widths=(48, 48, 64), depths=(1, 1, 2)),
        head=dict(type="FinderHead", in_channels=48),
    ),
    pose=dict(
        backbone=trunk,
        neck=dict(decoder, widths=(48, 96, 96), depths=(2, 2, 1)),
        head=dict(type="BodyHead", in_channels=48),
    ),
)

# People indoors who show a hand, from tools/dataset_converters/label_with_bundle.py.
indoors = dict(
    type="CocoFacingDataset",
    data_root=_base_.data_root,
    ann_file="indoor_keypoints/keypoints.json",
    data_prefix=dict(img_path="indoor_keypoints/images"),
)
train_dataloader = dict(
    dataset=dict(
        sources=[*_base_.labelled, dict(dataset=indoors, labels="everybody", scenes=9, crops=10)],
        scenes=18,
        crops=24,
        misses=5,
        distortion=1.3,
        distort_every=4,
        jitter=0.7,
    )
)
optim_wrapper = dict(
    type="BFloat16OptimWrapper",
    optimizer=dict(
        type="TimmMuon",
        lr=1.8e-3,
        weight_decay=0.03,
        momentum=0.9,
        nesterov=True,
        normalize_spatial=False,
    ),
)
train_cfg = dict(by_epoch=False, max_iters=2800, val_interval=2800)
default_hooks = dict(checkpoint=dict(interval=500))
custom_hooks = [dict(type="ClockScheduleHook", warm_up_steps=40)]
