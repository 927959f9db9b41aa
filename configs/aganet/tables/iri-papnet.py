# Table V: the 13 gestures of IRI, from our pose model's joints.
_base_ = "../aganet_causal_1xb32-30e_msrc12.py"

model = dict(cls_head=dict(num_classes=13))

clips = dict(type="SkeletonClipDataset", negatives=["static", "random"], _delete_=True)
train = dict(clips, data_root=_base_.data_root + "/iri_skeletons/train", hold_out_every=7)
pipeline = [
    dict(_base_.window, length=96, speed=1.3),
    dict(type="RandomBody"),
    dict(type="RandomViewpoint", moving=0.0),
    *_base_.faults_and_labels,
]
train_dataloader = dict(dataset=dict(train, part="fit", stride=10, pipeline=pipeline))
val_dataloader = dict(dataset=dict(train, part="held_out", **_base_.whole))
test_dataloader = dict(
    dataset=dict(clips, data_root=_base_.data_root + "/iri_skeletons/val", **_base_.whole)
)
test_evaluator = [dict(type="TriggerMetric"), dict(type="ClipAccuracy")]

train_cfg = dict(max_epochs=10)
