# What `mmhri teach` runs. It fills in the classes, the lists of clips and the number of steps.
_base_ = "../_base_/aganet_with_hands.py"

# A user's gestures are few, and may look alike.
model = dict(backbone=dict(dropout=0.2), cls_head=dict(rivalry=1.0))
optim_wrapper = dict(optimizer=dict(weight_decay=0.3))

window = dict(_base_.window, length=64, speed=1.5)
own = [
    window,
    dict(type="RandomStyle", amplitude=(0.85, 1.15), degrees=4),
    dict(type="RandomBody"),
    dict(type="RandomViewpoint", moving=0.1),
    dict(type="SensorFaults", jitter=0.008),  # users' skeletons have real jitter already
    dict(type="HandFaults", doubt=(0.0, 0.2), blind=0.03),
    dict(type="LostArm", probability=0.15),
    *_base_.labels,
]
generated = [
    window,
    dict(type="RandomBody"),
    dict(type="RandomViewpoint", flat=0.6),
    dict(type="SensorFaults"),
    dict(type="HandFaults"),
    *_base_.labels,
]
# Everyday motion, so that a model with no negatives of its own is still quiet.
everyday = dict(type="GeneratedGestureDataset", length=200, gestures=[None], labelled=False)
train_dataloader = dict(
    batch_size=32,
    dataset=dict(
        type="MixedDataset",
        datasets=[
            dict(type="ClipListDataset", stride=5, pipeline=own),
            dict(everyday, stride=15, pipeline=generated),
        ],
        counts=[24, 8],
    ),
)
val_dataloader = dict(dataset=dict(type="ClipListDataset", **_base_.whole))
test_cfg = None

train_cfg = dict(by_epoch=False, max_iters=1, val_begin=10**9)  # teach validates by itself
default_hooks = dict(checkpoint=None)
