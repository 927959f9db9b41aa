# The streaming AGANet that reads hands too, as the default and the taught models share it.
_base_ = "default_runtime.py"

model = dict(
    type="DenseRecognizer",
    data_preprocessor=dict(type="BaseDataPreprocessor"),
    backbone=dict(type="CausalAGANet", width=96, hand_width=40, dilations=(1, 2, 4, 8, 16, 16)),
    cls_head=dict(type="DenseHead", in_channels=96, num_classes=16),
    arm_head=dict(type="DenseHead", in_channels=96, num_classes=2),
    trigger=dict(threshold=0.8, caps=6, settling=6, release=15),
)
custom_hooks = [dict(type="FitDatasetHook"), dict(type="ClockScheduleHook", warm_up_steps=50)]

# 100 ticks is the backbone's context: 6, and twice the sum of its dilations.
window = dict(type="CutWindow", length=100, context=100, speed=1.35, restart=0.15)
labels = [dict(type="CoreTargets", repeated=("wave", "come")), dict(type="PackWindow")]
train_dataloader = dict(
    sampler=dict(type="InfiniteSampler", shuffle=True),
    collate_fn=dict(type="stack_windows"),
)
whole = dict(test_mode=True, pipeline=[dict(type="PackStream")])
val_dataloader = dict(batch_size=1, sampler=dict(type="DefaultSampler", shuffle=False))
val_evaluator = dict(type="TriggerMetric")

optim_wrapper = dict(
    type="BFloat16OptimWrapper",
    optimizer=dict(type="TimmMuon", lr=5e-3, weight_decay=0.1, nesterov=True),
)
log_processor = dict(by_epoch=False)
