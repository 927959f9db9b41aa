# The streaming AGANet that ships as the default: the paper's ten gestures and six commands.
# Set load_from to the last checkpoint of aganet_causal_1xb48_default-pretrain.py.
_base_ = ["../_base_/aganet_with_hands.py", "../_base_/isogd_labels.py"]

data_root = "{{$MMHRI_DATA:data}}"
classes = [
    "raise_left", "raise_right", "pause", "swing_left", "swing_right",
    "push_left", "push_right", "circle_left", "circle_right", "cross_hands",
    "wave", "stop", "come", "point", "thumbs_up", "thumbs_down",
]  # fmt: skip
# A gesture fires after half of its cap in ticks. An arm on its way elsewhere can look like these.
longer_caps = dict(point=12, wave=18, come=18, thumbs_up=18, thumbs_down=18)
model = dict(trigger=dict(caps=[longer_caps.get(name, 6) for name in classes]))
train_cfg = dict(by_epoch=False, max_iters=4000, val_interval=4000)
default_hooks = dict(checkpoint=dict(by_epoch=False, interval=1000))

people = [
    _base_.window,
    dict(type="RandomMirror", probability=0.5),
    dict(type="RandomBody"),
    dict(type="RandomViewpoint", flat=0.6),
]
hand_faults = dict(
    type="HandFaults",
    needs_hands=("thumbs_up", "thumbs_down"),
    needs_hands_or_depth=("stop", "come"),
)
clean = dict(
    classes=classes,
    stride=15,
    pipeline=[
        *people,
        dict(type="SensorFaults"),
        hand_faults,
        dict(type="LostArm"),
        *_base_.labels,
    ],
)
# Tracks from video have their faults already, but are few, so they are varied more.
filmed = dict(
    classes=classes,
    stride=10,
    pipeline=[
        *people,
        dict(type="RandomStyle", amplitude=(0.8, 1.2), degrees=7),
        dict(type="SensorFaults", jitter=0.012),
        dict(hand_faults, doubt=(0.0, 0.4), blind=0.08),
        dict(type="LostArm", probability=0.15),
        *_base_.labels,
    ],
)

# Kinect skeletons, which have depth and no hands.
utd = dict(
    type="UTDMHADDataset",
    data_root=data_root + "/utd_mhad",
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
utd_gestures = dict(utd, actions={**utd["actions"], "3": ("wave", 0.4)}, negatives=())
# Clapping, shooting a basket, bowling, batting, curling, serving and squatting are none either.
utd_negatives = dict(utd, actions={}, negatives=(*utd["negatives"], 4, 7, 12, 14, 16, 17, 27))
msrc12 = dict(
    type="MSRC12Dataset",
    data_root=data_root + "/msrc12",
    except_subjects=(3, 7, 11, 18, 23, 28),
    negatives=("duck", "bow", "kick", "goggles", "had_enough"),
)
utkinect = dict(
    type="UTKinectDataset",
    data_root=data_root + "/utkinect",
    negatives=("walk", "sitDown", "standUp", "pickUp", "carry"),
)

# Made by tools/dataset_converters/extract_gesture_tracks.py.
tracks = data_root + "/gesture_tracks"
clips = dict(
    type="CommandClipDataset",
    data_root=tracks,
    needs_hands=("stop", "come", "thumbs_up", "thumbs_down"),
)
# A label, and the seconds after the arm's arrival from which it can be named.
commands = {
    "iri/attention/": ("raise", 0.2),
    "iri/greeting/": ("wave", 0.4),
    "everyday/wave/": ("wave", 0.8),  # whole arms, which look raised until they come down
    "iri/stop/": ("stop", 0.0),
    "iri/come/": ("come", 0.45),
    "iri/yes/": ("thumbs_up", 0.1),
    "iri/(left|right)/": ("point", 0.1),
}
isogd = dict(clips, only="isogd/", without=_base_.isogd_doubtful)
other_signs = "iri/(static|shrug|back|continue|no|slowdown|turnback)/"
hagrid = dict(
    type="StillPoseDataset",
    data_root=tracks + "/hagrid",
    shapes=dict(palm="palm", stop="palm", like="thumbs_up", dislike="thumbs_down"),
    reached=0.7,
)
coco = dict(type="StillPoseDataset", data_root=tracks + "/coco")

generated = dict(type="GeneratedGestureDataset", length=3000, bodies=msrc12)
sources = [
    (4200, dict(generated, **clean)),
    (750, dict(utd_gestures, subjects=(1, 2, 3, 4), **clean)),
    (400, dict(utd_negatives, subjects=(1, 2, 3, 4), **clean)),
    (250, dict(msrc12, **clean)),
    (150, dict(utkinect, **clean)),
    (1400, dict(clips, commands=commands, **filmed)),
    (650, dict(clips, negatives=other_signs, **filmed)),
    (1000, dict(clips, negatives="everyday/none/", **filmed)),
    (250, dict(isogd, commands=_base_.isogd_commands, **filmed)),
    (700, dict(isogd, commands=_base_.isogd_commands, negatives="isogd/", **filmed)),
    (500, dict(hagrid, **filmed)),
    (400, dict(coco, **filmed)),
]
train_dataloader = dict(
    batch_size=48,
    dataset=dict(
        type="MixedDataset",
        datasets=[source[1] for source in sources],
        counts=[source[0] for source in sources],
    ),
)

# Every training person is trained on, and benchmarks/gesture_folds.py cross-validates over them.
# So validation is only on generated motion.
whole = dict(_base_.whole, classes=classes)
val_dataloader = dict(
    dataset=dict(type="GeneratedGestureDataset", length=100, first_seed=10**6, **whole)
)
test_dataloader = dict(
    _base_.val_dataloader, dataset=dict(utd, subjects=(5, 6), mirrored=True, **whole)
)
test_evaluator = dict(type="TriggerMetric")
