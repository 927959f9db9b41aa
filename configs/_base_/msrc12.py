# Validation is a held-out part of the training subjects.
data_root = "{{$MMHRI_DATA:data}}"
test_subjects = (3, 7, 11, 18, 23, 28)

msrc12 = dict(type="MSRC12Dataset", data_root=data_root + "/msrc12")
msrc12_train = dict(msrc12, except_subjects=test_subjects, part="fit")

whole = dict(test_mode=True, pipeline=[dict(type="PackStream")])
val_dataloader = dict(
    batch_size=1,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(msrc12_train, part="held_out", **whole),
)
test_dataloader = dict(val_dataloader, dataset=dict(msrc12, subjects=test_subjects, **whole))
val_evaluator = dict(type="TriggerMetric")
test_evaluator = dict(type="TriggerMetric")
visualizer = dict(type="mmhri.GestureVisualizer", vis_backends=[dict(type="LocalVisBackend")])
