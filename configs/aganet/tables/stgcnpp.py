# STGCN++, a stronger peer than the paper had.
_base_ = "stgcn.py"

network = dict(
    graph_cfg=dict(mode="spatial"),
    base_channels=18,
    gcn_adaptive="init",
    gcn_with_res=True,
    tcn_type="mstcn",
)
model = dict(backbone=dict(network=network), cls_head=dict(in_channels=72))
