# A config outside the package that puts mmhri's necks, head and loss on another mmdet backbone.
_base_ = "mmhri::ssrt/ssrt_r50_8xb2-150e_vcoco-mini.py"

model = dict(
    pretrained=None,
    fast=[dict(type="mmhri.FusedAttention")],
    backbone=dict(_delete_=True, type="mmdet.MobileNetV2", out_indices=(7,)),
    neck=dict(in_channels=[1280]),
)
