# An mmaction2-scoped config, written from nothing, with mmhri's AGANet and trigger metric.
default_scope = "mmaction"

model = dict(
    type="mmhri.DenseRecognizer",
    backbone=dict(type="mmhri.AGANet", lsta=dict(type="mmhri.LSTA"), gsa=dict(type="mmhri.GSA")),
    cls_head=dict(type="mmhri.DenseHead", in_channels=64, num_classes=12),
    windowing=dict(length=100, stride=20, lookahead=20),
    trigger=dict(threshold=0.4, caps=16, rearm=0.5, cooldown=50),
)
custom_hooks = [dict(type="mmhri.FitDatasetHook")]

streams = dict(type="mmhri.MSRC12Dataset", data_root="{{$MMHRI_DATA:data}}/msrc12")
windows = [
    dict(type="mmhri.CutWindow", length=100),
    dict(type="mmhri.SpanTargets"),
    dict(type="mmhri.PackStream"),
]
train_dataloader = dict(
    batch_size=32,
    drop_last=True,  # GSA's batch norm needs two windows
    sampler=dict(type="DefaultSampler", shuffle=True),
    dataset=dict(streams, subjects=[1, 4], stride=10, pipeline=windows),
)
val_dataloader = dict(
    batch_size=1,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(streams, subjects=[2], test_mode=True, pipeline=[dict(type="mmhri.PackStream")]),
)
val_evaluator = dict(type="mmhri.TriggerMetric")

train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=4, val_interval=4)
val_cfg = dict(type="ValLoop")
optim_wrapper = dict(optimizer=dict(type="Adam", lr=1e-3))
randomness = dict(seed=0)
