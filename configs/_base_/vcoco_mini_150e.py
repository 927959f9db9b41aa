# Validation is a held-out part of mini_train.
_base_ = "hoi_150e.py"

mini = dict(
    type="HOIDataset",
    data_root=_base_.data_root,
    ann_file="vcoco/mini_train.json",
    data_prefix=dict(img_path="coco/images"),
)
train_dataloader = dict(dataset=dict(mini, part="fit"))
val_dataloader = dict(dataset=dict(mini, part="held_out"))
test_dataloader = dict(dataset=dict(mini, ann_file="vcoco/mini_val.json"))
val_evaluator = [dict(type="PairMAP"), dict(type="OASamplerMetric")]
test_evaluator = val_evaluator
