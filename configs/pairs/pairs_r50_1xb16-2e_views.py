# The default of `mmhri hoi`. It trains on what tools/dataset_converters/extract_views.py saved.
# Give the run on whole photographs as load_from.
_base_ = "pairs_r50_1xb16-8e_vcoco-mini.py"

view_size = (544, 544)  # as in deploy/pairs_onnxruntime.py

views = dict(
    type="DETRViewDataset", data_root=_base_.data_root, pipeline=[dict(type="PackDETRView")]
)
vcoco = dict(
    views, ann_file="vcoco/mini_train.json", data_prefix=dict(img_path="detr_views/vcoco_train")
)
# These people's hands are empty. IRI's stand, but many of the others sit.
iri = dict(views, ann_file="detr_views/iri.jsonl", data_prefix=dict(img_path="detr_views/iri"))
seated = dict(views, unlabelled_verbs=["sit instr", "lay instr"])
hagrid = dict(
    seated, ann_file="detr_views/hagrid.jsonl", data_prefix=dict(img_path="detr_views/hagrid")
)
isogd = dict(
    seated, ann_file="detr_views/isogd.jsonl", data_prefix=dict(img_path="detr_views/isogd")
)
# More of them would make the head doubt real phones and cups too.
train_dataloader = dict(
    dataset=dict(
        _delete_=True,
        type="MixedDataset",
        datasets=[vcoco, hagrid, iri, isogd],
        counts=[None, 330, 140, 30],
    )
)

train_cfg = dict(max_epochs=2, val_begin=3)  # nothing is held out
default_hooks = dict(checkpoint=dict(interval=2))
optim_wrapper = dict(type="OptimWrapper", optimizer=dict(lr=2e-3))
