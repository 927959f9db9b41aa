# The hand stage, for a GPU. It has not been trained in full.
_base_ = "../_base_/default_runtime.py"

size = 96
model = dict(
    type="HandNet",
    trunk="mobilenetv4_conv_small.e2400_r224_in1k",
    size=size,
    reader=dict(min_presence=0.5, min_score=0.25, min_pixels=12),
)

patches = dict(
    type="HandPatchDataset",
    data_root="{{$MMHRI_DATA:data}}/hand_patches",
    hold_out_every=12,
    pipeline=[
        dict(type="RandomHandView", size=size),
        dict(type="RandomLighting"),
        dict(type="RandomVideoLoss"),
    ],
)
# The data set holds its patches on the training device and augments whole batches there.
loader = dict(num_workers=0, collate_fn=dict(type="mmhri.already_batched"))
train_dataloader = dict(
    loader,
    batch_size=512,
    sampler=dict(type="InfiniteSampler", shuffle=True),
    dataset=dict(
        patches,
        part="fit",
        folders=dict(hagrid_crops=1, hagrid_photos=3, iri=2, isogd=2, coco=2, rendered=2),
    ),
)
val_dataloader = test_dataloader = dict(
    loader,
    batch_size=128,
    sampler=dict(type="DefaultSampler", shuffle=True),
    dataset=dict(patches, part="held_out", folders=dict(hagrid_photos=1, iri=1, isogd=1, coco=1)),
)
val_evaluator = test_evaluator = dict(type="HandAccuracy")

train_cfg = dict(by_epoch=False, max_iters=12000, val_interval=2000)
optim_wrapper = dict(
    type="BFloat16OptimWrapper",
    # At the head's rate, Muon's noise would soon be as large as the trunk's pretrained weights.
    constructor="mmhri.MergedGroupsConstructor",
    paramwise_cfg=dict(custom_keys=dict(hand_trunk=dict(lr_mult=0.2))),
    optimizer=dict(
        type="TimmMuon",
        lr=6e-3,
        weight_decay=0.05,
        momentum=0.9,
        nesterov=True,
        normalize_spatial=False,
    ),
)
custom_hooks = [dict(type="ClockScheduleHook", seconds=None)]
default_hooks = dict(checkpoint=dict(by_epoch=False, interval=1000, save_optimizer=False))
log_processor = dict(by_epoch=False)
env_cfg = dict(cudnn_benchmark=True)
