# Scores the test split once, after the last epoch.
_base_ = "hoi_150e.py"

root = _base_.data_root + "/hico_20160224_det/"
hico = dict(type="HICODetDataset", data_root=root, ann_file="anno_bbox.mat")
train_dataloader = dict(
    dataset=dict(hico, split="train", data_prefix=dict(img_path="images/train2015"))
)
val_dataloader = dict(
    dataset=dict(hico, split="test", data_prefix=dict(img_path="images/test2015"))
)
test_dataloader = val_dataloader
val_evaluator = [
    dict(type="HICODetMetric", ann_file=root + hico["ann_file"]),
    dict(type="OASamplerMetric"),
]
test_evaluator = val_evaluator
