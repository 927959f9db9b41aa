# HICO-DET has no other split to watch than test: report the last epoch's score.
_base_ = "hoi_150e.py"

runner_type = "mmhri.HOIRunner"
total_batch_size = 16  # the paper's, on any number of GPUs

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
