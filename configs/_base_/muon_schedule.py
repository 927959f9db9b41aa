# Muon reaches a lower loss than AdamW in the few thousand steps that a CPU affords.
optim_wrapper = dict(
    type="BFloat16OptimWrapper",
    optimizer=dict(
        type="TimmMuon",
        lr=4e-3,
        weight_decay=0.05,
        momentum=0.9,
        nesterov=True,
        normalize_spatial=False,
    ),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.05, by_epoch=False, end=60),
    dict(type="PolyLR", power=1.0, eta_min=1e-5, convert_to_iter_based=True),
]
