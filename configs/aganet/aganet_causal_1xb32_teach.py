# What `mmhri teach` runs. It fills in the classes, the lists of clips and the number of samples.
_base_ = "aganet_causal_1xb32-30e_msrc12.py"

# A user's gestures are few, and may look alike.
model = dict(backbone=dict(dropout=0.2), cls_head=dict(rivalry=1.0), trigger=dict(exclusive=True))
optim_wrapper = dict(optimizer=dict(weight_decay=0.3))
custom_hooks = [dict(type="FitDatasetHook")]  # teach fits the trigger itself

pipeline = [
    dict(_base_.window, length=64, speed=1.5, restart=0.15),
    dict(type="RandomStyle", amplitude=(0.85, 1.15), degrees=4),
    dict(type="RandomBody"),
    dict(type="RandomViewpoint", moving=0.1),
    dict(type="SensorFaults", jitter=0.008),  # users' skeletons have real jitter already
    *_base_.faults_and_labels[1:],
]
train_dataloader = dict(
    dataset=dict(
        _delete_=True,
        type="MixedDataset",
        datasets=[
            dict(type="ClipListDataset", stride=5, pipeline=pipeline),
            # People standing about, so that a model with no negatives of its own is still quiet.
            dict(type="GeneratedIdleDataset", length=100, stride=30, pipeline=pipeline),
        ],
        counts=[15, 1],
    )
)
val_dataloader = dict(dataset=dict(type="ClipListDataset", _delete_=True, **_base_.whole))
test_dataloader = test_evaluator = test_cfg = None

train_cfg = dict(max_epochs=1, val_begin=2)
default_hooks = dict(checkpoint=None)
