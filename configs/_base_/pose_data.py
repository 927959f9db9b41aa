# The data sets that PAPNet's configs share. Validation is a held-out part of the training images.
data_root = "{{$MMHRI_DATA:data}}"

coco_train = dict(
    type="CocoInteractorDataset",
    data_root=data_root,
    ann_file="coco/person_keypoints_train.json",
    data_prefix=dict(img_path="coco/images"),
    part="fit",
)
lsp = dict(
    type="LSPDataset",
    data_root=data_root,
    ann_file="lspet/joints.mat",
    data_prefix=dict(img_path="lspet/images"),
)
# Made by tools/dataset_converters/label_with_mediapipe.py.
iri = dict(
    type="CocoInteractorDataset",
    data_root=data_root,
    ann_file="iri_keypoints/train/keypoints.json",
    data_prefix=dict(img_path="iri_keypoints/train/images"),
)
nobody = dict(type="NobodyDataset", data_root=data_root + "/coco/nobody/train")
rendered = dict(type="RenderedSceneDataset", data_root=nobody["data_root"], length=100_000)
composed = dict(rendered, type="ComposedSceneDataset", people=coco_train)

test_pipeline = [
    dict(type="LoadRGBD"),
    dict(type="mmpose.PackPoseInputs", meta_keys=("img_path", "depth")),
]
interactors = dict(coco_train, subjects="interactors", pipeline=test_pipeline, test_mode=True)
val_dataloader = dict(
    batch_size=1,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(interactors, part="held_out"),
)
test_dataloader = dict(
    val_dataloader, dataset=dict(interactors, ann_file="coco/person_keypoints_val.json", part="all")
)
val_evaluator = dict(type="InteractorPCK")
test_evaluator = dict(type="InteractorPCK")
