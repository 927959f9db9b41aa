# Table II: a multi-layer biLSTM.
_base_ = "../aganet_1xb256-60e_msrc12.py"

model = dict(
    backbone=dict(_delete_=True, type="SkeletonLSTM", width=40, bidirectional=True),
    cls_head=dict(in_channels=80),
)
