# The sources of PeopleNet's batches, with their shares of the scenes, crops and misses.
_base_ = ["default_runtime.py", "pose_data.py"]

footage = dict(type="FootageDataset", data_root=_base_.data_root)
# Model-labelled: these clips show hands and a keyboard, and no head or shoulders.
# Clip 2 does too, and is left out because it is also in val, as clip 28.
hands_only = (5, 8, 14, 17, 23, 29, 38, 41, 44, 47)
typing_hands = [f"everyday/train/none/typing_{clip:02}.mp4" for clip in hands_only]

labelled = [
    dict(
        dataset=dict(_base_.coco_train, type="CocoFacingDataset"),
        labels="everybody",
        scenes=70,
        crops=62,
        misses=50,
    ),
    dict(dataset=_base_.lsp, labels="subject", crops=12),
    dict(
        dataset=dict(_base_.rendered, length=500, crowd=(1, 3), distance=(1.0, 4.5)),
        labels="everybody",
        scenes=4,
        crops=4,
        misses=2,
    ),
    dict(
        dataset=dict(_base_.nobody, part="fit", hold_out_every=5),
        labels="everybody",
        scenes=8,
        misses=38,
    ),
    dict(dataset=dict(footage, patterns=typing_hands), labels="everybody", scenes=3, misses=10),
]
# Only a teacher can say what is in these. One of IRI's training subjects is held out.
unlabelled = [
    dict(
        dataset=dict(footage, patterns=["hagrid/photos/train/*/*"]),
        labels="none",
        scenes=7,
        crops=11,
    ),
    dict(
        dataset=dict(footage, patterns=["iri_gesture/train/*/S[!9]_*.mp4"], interval=0.35),
        labels="none",
        scenes=3,
        crops=6,
    ),
    dict(
        dataset=dict(footage, patterns=["isogd/*.mp4"], interval=0.6),
        labels="none",
        scenes=2,
        crops=6,
    ),
    dict(
        dataset=dict(footage, patterns=["everyday/train/*/[!t]*.mp4"], interval=0.4),
        labels="none",
        scenes=5,
        crops=4,
    ),
]

train_dataloader = dict(
    batch_size=1,
    sampler=dict(type="InfiniteSampler", shuffle=False),
    collate_fn=dict(type="mmhri.ready_batch"),
    dataset=dict(type="PeopleBatches", scene_size=256, crop_size=192),
)
default_hooks = dict(checkpoint=dict(by_epoch=False, interval=1000, save_optimizer=True))
log_processor = dict(by_epoch=False)
env_cfg = dict(cudnn_benchmark=True)
