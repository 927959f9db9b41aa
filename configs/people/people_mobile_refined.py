# The default's second run: gentler crops, more of them, and people indoors who show a hand.
_base_ = ["people_mobile.py"]

# Made by tools/dataset_converters/label_with_bundle.py.
indoors = dict(
    type="CocoFacingDataset",
    data_root=_base_.data_root,
    ann_file="indoor_keypoints/keypoints.json",
    data_prefix=dict(img_path="indoor_keypoints/images"),
)

model = dict(finder=dict(backbone=dict(frozen_stages=1)), pose=dict(backbone=dict(frozen_stages=1)))
train_dataloader = dict(
    dataset=dict(
        sources=[*_base_.labelled, dict(dataset=indoors, labels="everybody", scenes=9, crops=10)],
        scenes=18,
        crops=26,
        misses=6,
        distort_every=4,
        jitter=0.6,
    )
)
optim_wrapper = dict(optimizer=dict(lr=1e-3, weight_decay=0.02))
