# The streaming AGANet that ships as `--gestures msrc12`.
_base_ = ["../_base_/default_runtime.py", "../_base_/msrc12.py"]

model = dict(
    type="DenseRecognizer",
    backbone=dict(type="CausalAGANet", width=96, dilations=(1, 2, 4, 8, 16, 16)),
    cls_head=dict(type="DenseHead", in_channels=96, num_classes=12),
    trigger=dict(threshold=0.6, rearm=0.0, cooldown=0),
)
custom_hooks = [dict(type="FitDatasetHook"), dict(type="FitTriggerHook")]

# 100 ticks is the backbone's context: 6, and twice the sum of its dilations.
window = dict(type="CutWindow", length=156, context=100, speed=1.6, restart=0.1)
faults_and_labels = [
    dict(type="SensorFaults"),
    dict(type="CoreTargets"),
    dict(type="PackStream"),
]
train_pipeline = [
    window,
    dict(type="RandomMirror", probability=0.35),
    dict(type="RandomStyle"),
    dict(type="RandomBody"),
    dict(type="RandomViewpoint", moving=0.2, flat=0.2),
    *faults_and_labels,
]
train_dataloader = dict(
    batch_size=32,
    drop_last=True,
    sampler=dict(type="DefaultSampler", shuffle=True),
    dataset=dict(_base_.msrc12_train, stride=60, core=(0.19, 0.68), pipeline=train_pipeline),
)

train_cfg = dict(by_epoch=True, max_epochs=30, val_interval=10)
optim_wrapper = dict(
    type="BFloat16OptimWrapper",
    optimizer=dict(type="TimmMuon", lr=5e-3, weight_decay=0.05, nesterov=True),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.05, by_epoch=False, end=50),
    dict(type="PolyLR", power=1.0, eta_min=1e-5, convert_to_iter_based=True),
]
