# Your own classes: train.jsonl, test.jsonl and their pictures, in the folder that MMHRI_DATA names.
_base_ = ["../_base_/default_runtime.py", "../_base_/ssrt_r50.py", "../_base_/hoi_150e.py"]

runner_type = "mmhri.DataSizedRunner"
model = dict(bbox_head=dict(num_objects=None, num_verbs=None))

own = dict(type="HOIDataset", data_root=_base_.data_root, ann_file="train.jsonl")
train_dataloader = dict(batch_size=4, dataset=own)
val_dataloader = dict(dataset=dict(own, ann_file="test.jsonl"))
test_dataloader = val_dataloader
val_evaluator = [dict(type="PairMAP"), dict(type="OASamplerMetric")]
test_evaluator = val_evaluator

train_cfg = dict(max_epochs=40, val_interval=40)
optim_wrapper = dict(paramwise_cfg=dict(custom_keys=dict(verb_classifier=dict(lr_mult=10))))
param_scheduler = [dict(type="StepLR", step_size=30, gamma=0.1)]
