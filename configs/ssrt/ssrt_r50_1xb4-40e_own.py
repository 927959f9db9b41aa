# Your own classes: train.jsonl and its pictures, in the folder that MMHRI_DATA names.
# If a test.jsonl lies beside it, it is scored along the way.
import os

_base_ = ["../_base_/default_runtime.py", "../_base_/ssrt_r50.py", "../_base_/hoi_150e.py"]

runner_type = "mmhri.HOIRunner"
model = dict(bbox_head=dict(num_objects=None, num_verbs=None))

own = dict(type="HOIDataset", data_root=_base_.data_root, ann_file="train.jsonl")
train_dataloader = dict(batch_size=4, dataset=own)
test_dataloader = dict(dataset=dict(own, ann_file="test.jsonl"))
test_evaluator = [dict(type="PairMAP"), dict(type="OASamplerMetric")]
if os.path.isfile(_base_.data_root + "/test.jsonl"):
    val_dataloader, val_evaluator = test_dataloader, test_evaluator
else:
    val_dataloader = val_evaluator = val_cfg = None

train_cfg = dict(max_epochs=40, val_interval=10)
# New layers must learn in a few thousand steps.
quicker = dict(verb_classifier=dict(lr_mult=10), sampler=dict(lr_mult=20))
optim_wrapper = dict(paramwise_cfg=dict(custom_keys=quicker))
param_scheduler = [dict(type="StepLR", step_size=30, gamma=0.1)]
