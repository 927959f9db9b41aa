_base_ = "qpic_r50.py"

model = dict(
    support_generator=dict(
        type="mmhri.SupportFeatureGenerator",
        top_k=4,
        sentences=dict(type="mmhri.CLIPSentences"),
        spatial=dict(type="mmhri.SpatialMapEncoder"),
        aggregation=dict(type="mmhri.ProductAggregation"),
        loss=dict(type="mmhri.OALoss"),
    ),
    query_refiner=dict(type="mmhri.QueryRefiner", num_layers=5, layer_cfg=_base_.decoder_layer),
)
