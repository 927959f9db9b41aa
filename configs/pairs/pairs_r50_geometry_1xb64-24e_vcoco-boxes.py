# The default of `mmhri hoi`. Train this first: it learns from boxes alone, with no photograph.
_base_ = "pairs_r50_1xb16-8e_vcoco-mini.py"

model = dict(stage="geometry")

boxes = dict(type="HOIDataset", data_root=_base_.data_root, pipeline=[dict(type="PackHOIInputs")])
files = ["vcoco/boxes/instances_vcoco_train.json", "vcoco/boxes/instances_vcoco_val.json"]
train_dataloader = dict(
    batch_size=64,
    dataset=dict(
        _delete_=True,
        type="MixedDataset",
        datasets=[dict(boxes, ann_file=files[0]), dict(boxes, ann_file=files[1])],
        counts=[None, None],
    ),
)

train_cfg = dict(max_epochs=24, val_begin=25)
default_hooks = dict(checkpoint=dict(interval=24))
optim_wrapper = dict(type="OptimWrapper", optimizer=dict(lr=4e-3, weight_decay=0.1))
