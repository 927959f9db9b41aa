# The paper's AGANet and recipe, on MSRC-12 because AID is not public.
_base_ = ["../_base_/default_runtime.py", "../_base_/msrc12.py"]

model = dict(
    type="DenseRecognizer",
    backbone=dict(type="AGANet", lsta=dict(type="LSTA"), gsa=dict(type="GSA")),
    cls_head=dict(type="DenseHead", in_channels=64, num_classes=12),
    windowing=dict(length=100, stride=20, lookahead=20),
    # The paper caps a class at its shortest span: 12 to 25 frames in AID, but up to 57 here.
    trigger=dict(threshold=0.4, caps=16, rearm=0.5, cooldown=50),
)
custom_hooks = [dict(type="FitDatasetHook"), dict(type="FitTriggerHook")]

train_pipeline = [
    dict(type="JitterSpans", share=0.05),
    dict(type="CutWindow", length=100),
    dict(type="RandomRotation", degrees=5),
    dict(type="RandomDistance", share=0.05),
    dict(type="SpanTargets", inside=0.8),
    dict(type="PackStream"),
]
train_dataloader = dict(
    batch_size=256,
    drop_last=True,
    sampler=dict(type="DefaultSampler", shuffle=True),
    dataset=dict(_base_.msrc12_train, stride=5, pipeline=train_pipeline),
)

train_cfg = dict(by_epoch=True, max_epochs=60, val_interval=5)
optim_wrapper = dict(optimizer=dict(type="Adam", lr=1e-3))
