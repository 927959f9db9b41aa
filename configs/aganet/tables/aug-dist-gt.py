# Table III: dist and gt.
_base_ = "../aganet_1xb256-60e_msrc12.py"

pipeline = [step for step in _base_.train_pipeline if step["type"] not in ("RandomRotation",)]
train_dataloader = dict(dataset=dict(pipeline=pipeline))
