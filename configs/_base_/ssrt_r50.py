_base_ = "qpic_r50.py"

model = dict(
    support_generator=dict(
        type="mmhri.SupportFeatureGenerator",
        top_k=4,
        slots=600,
        candidates=dict(type="mmhri.OASampler"),
        phrasing=dict(type="mmhri.PairPhrasing"),
        sentences=dict(type="mmhri.CLIPSentences"),
        spatial=dict(type="mmhri.SpatialMapEncoder"),
        aggregation=dict(type="mmhri.ProductAggregation"),
        loss=dict(type="mmhri.OALoss"),
    ),
    query_refiner=dict(type="mmhri.QueryRefiner", num_layers=5, layer_cfg=_base_.decoder_layer),
)
