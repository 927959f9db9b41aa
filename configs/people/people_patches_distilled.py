# A quicker network that learns from the labels and from people_dinov2_teacher.py, on a GPU.
_base_ = ["../_base_/people_data.py", "../_base_/people_teacher.py"]

trunk = dict(type="PatchMobileTrunk", name="mobilenetv4_conv_small.e2400_r224_in1k")
decoder = dict(_delete_=True, type="LightDecoder", in_channels=(64, 96, 128))

model = dict(
    finder=dict(
        backbone=dict(trunk, _delete_=True),
        neck=dict(decoder, widths=(48, 96, 128), depths=(1, 2, 2)),
        head=dict(in_channels=48),
    ),
    pose=dict(
        backbone=dict(trunk, _delete_=True),
        neck=dict(decoder, widths=(64, 96, 128), depths=(2, 2, 2)),
        head=dict(in_channels=64),
    ),
    teacher=dict(model={{_base_.model}}, checkpoint="work_dirs/teacher/iter_3000.pth"),
)

train_dataloader = dict(
    dataset=dict(sources=_base_.labelled + _base_.unlabelled, scenes=160, crops=416, misses=32)
)
optim_wrapper = dict(
    type="BFloat16OptimWrapper",
    optimizer=dict(
        type="TimmMuon",
        lr=5e-3,
        weight_decay=0.05,
        momentum=0.9,
        nesterov=True,
        normalize_spatial=False,
    ),
)
train_cfg = dict(by_epoch=False, max_iters=10_000, val_interval=10_000)
custom_hooks = [dict(type="LocatePeopleHook"), dict(type="ClockScheduleHook", warm_up_steps=100)]
