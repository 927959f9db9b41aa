# As many steps as its base, spent on mini_train three times and on each model-labelled photograph
# once. benchmarks/prelabelling.py writes those labels.
_base_ = "ssrt_r50-frozen_1xb8-8e_vcoco-mini.py"

by_people = _base_.train_dataloader.dataset
by_model = dict(
    type="HOIDataset",
    data_root=_base_.data_root + "/model_labelled",
    ann_file="train.jsonl",
    pipeline=by_people.pipeline,
)
train_dataloader = dict(
    dataset=dict(
        _delete_=True,
        type="MixedDataset",
        datasets=[by_people] * 3 + [by_model],
        counts=[None] * 4,
    )
)

train_cfg = dict(max_epochs=1, val_interval=1)
