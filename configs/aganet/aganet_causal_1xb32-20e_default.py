# The streaming AGANet that ships as the default: the paper's ten gestures, without AID.
_base_ = "aganet_causal_1xb32-30e_msrc12.py"

model = dict(trigger=dict(settling=6), cls_head=dict(num_classes=10))
train_cfg = dict(max_epochs=20)

classes = [
    "raise_left", "raise_right", "pause", "swing_left", "swing_right",
    "push_left", "push_right", "circle_left", "circle_right", "cross_hands",
]  # fmt: skip
pipeline = [
    dict(_base_.window, speed=1.35),
    dict(type="RandomMirror", probability=0.5),
    dict(type="RandomBody"),
    dict(type="RandomViewpoint"),
    *_base_.faults_and_labels,
]
shared = dict(classes=classes, stride=15, pipeline=pipeline)
utd = dict(
    type="UTDMHADDataset",
    data_root=_base_.data_root + "/utd_mhad",
    # An action's label, and the share of its motion after which it can be named.
    actions={
        "1": ("swing_right", 0.6),
        "2": ("swing_right", 0.6),
        "9": ("circle_right", 0.6),
        "10": ("circle_right", 0.6),
        "6": ("cross_hands", 0.25),
    },
    negatives=(22, 23, 24, 25, 26),
    classes=classes,
)
msrc12 = dict(_base_.msrc12_train, part="all")
# Made by tools/dataset_converters/extract_skeletons.py.
iri = dict(
    type="SkeletonClipDataset",
    data_root=_base_.data_root + "/iri_skeletons/train",
    raised_hands=["attention"],
    negatives=["static", "shrug"],
    only_these=True,
)
utkinect = dict(type="UTKinectDataset", data_root=_base_.data_root + "/utkinect")
utkinect = dict(utkinect, negatives=("walk", "sitDown", "standUp", "pickUp", "carry"))
# Clapping, bowling, curling and squatting are no gesture either.
more_negatives = (*utd["negatives"], 4, 12, 16, 27)
generated = dict(type="GeneratedGestureDataset", length=3000, bodies=msrc12, hold_out_every=25)
train_dataloader = dict(
    dataset=dict(
        _delete_=True,
        type="MixedDataset",
        datasets=[
            dict(generated, part="fit", **shared),
            dict(utd, subjects=(1, 2, 3), negatives=(), **shared),
            dict(utd, subjects=(1, 2, 3), actions={}, negatives=more_negatives, **shared),
            dict(iri, **shared),
            dict(msrc12, negatives=("duck", "bow", "kick"), **shared),
            dict(utkinect, except_subjects=(9, 10), **shared),
        ],
        counts=[3600, 900, 500, 500, 350, 250],
    )
)

# The trigger is fitted on validation, which must be hard enough to tell settings apart.
whole = dict(_base_.whole, classes=classes)
faulty = [dict(type="RandomViewpoint"), dict(type="SensorFaults"), dict(type="PackStream")]
val_dataloader = dict(
    dataset=dict(
        _delete_=True,
        type="MixedDataset",
        datasets=[
            dict(utd, subjects=(4,), negatives=more_negatives, mirrored=True, **whole),
            dict(generated, part="held_out", **dict(whole, pipeline=faulty)),
            dict(utkinect, subjects=(9, 10), **whole),
        ],
        counts=[None, None, None],
    )
)
test_dataloader = dict(dataset=dict(utd, subjects=(5, 6), mirrored=True, _delete_=True, **whole))
