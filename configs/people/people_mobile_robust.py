# The default pose model's third run: both stages, on more raised arms and poorer pictures.
# Set load_from to the last checkpoint of people_mobile_proposals.py.
_base_ = "people_mobile_proposals.py"

# Model-labelled frames of people who gesture, from tools/dataset_converters/label_with_bundle.py.
arms = dict(
    _base_.indoors,
    ann_file="arm_keypoints/keypoints.json",
    data_prefix=dict(img_path="arm_keypoints/images"),
)
train_dataloader = dict(
    dataset=dict(
        sources=[
            *_base_.train_dataloader.dataset.sources,
            dict(dataset=arms, labels="everybody", scenes=2, crops=12),
        ],
        scenes=14,
        crops=28,
        misses=9,
        distort_every=3,
    )
)
optim_wrapper = dict(optimizer=dict(lr=1e-3))
train_cfg = dict(max_iters=3000, val_interval=3000)
