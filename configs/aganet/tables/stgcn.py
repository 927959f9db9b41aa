# Table II: mmaction2's ST-GCN.
_base_ = "../aganet_1xb256-60e_msrc12.py"

bones = [(0, 1), (2, 1), (3, 1), (4, 2), (5, 3), (6, 4), (7, 5), (8, 2), (9, 3)]
network = dict(
    type="mmaction.STGCN",
    graph_cfg=dict(layout=dict(num_node=10, inward=bones, center=1), mode="stgcn_spatial"),
    in_channels=4,
    base_channels=12,
    num_stages=4,
    inflate_stages=[2, 3],
    down_stages=[2, 3],
)
model = dict(
    backbone=dict(_delete_=True, type="SkeletonGraphNetwork", network=network),
    cls_head=dict(in_channels=48),
)
