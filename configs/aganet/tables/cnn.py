# Table II: a multi-layer CNN.
_base_ = "../aganet_1xb256-60e_msrc12.py"

model = dict(
    backbone=dict(_delete_=True, type="SkeletonImageCNN"),
    cls_head=dict(in_channels=48),
)
