attention = dict(embed_dims=256, num_heads=8, attn_drop=0.1, proj_drop=0.1, batch_first=True)
ffn = dict(embed_dims=256, feedforward_channels=2048, ffn_drop=0.1)
decoder_layer = dict(self_attn_cfg=attention, cross_attn_cfg=attention, ffn_cfg=ffn)

model = dict(
    type="mmhri.SSRT",
    pretrained="facebook/detr-resnet-50",
    num_queries=100,
    data_preprocessor=dict(
        type="mmdet.DetDataPreprocessor",
        mean=[123.675, 116.28, 103.53],
        std=[58.395, 57.12, 57.375],
        bgr_to_rgb=True,
    ),
    backbone=dict(
        type="mmdet.ResNet",
        depth=50,
        out_indices=(3,),
        frozen_stages=1,
        norm_cfg=dict(type="BN", requires_grad=False),
        norm_eval=True,
    ),
    neck=dict(
        type="mmdet.ChannelMapper",
        in_channels=[2048],
        out_channels=256,
        kernel_size=1,
        act_cfg=None,
    ),
    positional_encoding=dict(num_feats=128, normalize=True),
    encoder=dict(num_layers=6, layer_cfg=dict(self_attn_cfg=attention, ffn_cfg=ffn)),
    decoder=dict(num_layers=6, layer_cfg=decoder_layer),
    bbox_head=dict(
        type="mmhri.HOIHead", num_objects=80, num_verbs=24, loss=dict(type="mmhri.HOILoss")
    ),
    train_cfg=dict(assigner=dict(type="mmhri.HOIHungarianAssigner")),
    fast=[
        dict(type=f"mmhri.{name}") for name in ("FusedAttention", "FoldedBatchNorm", "ChannelsLast")
    ],
)
custom_hooks = [dict(type="mmhri.FitDatasetHook")]
visualizer = dict(type="mmhri.InteractionVisualizer", vis_backends=[dict(type="LocalVisBackend")])
