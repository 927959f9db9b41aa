_base_ = [
    "../_base_/default_runtime.py",
    "../_base_/ssrt_r50.py",
    "../_base_/vcoco_mini_frozen_8e.py",
]

# Dropout is slow on a CPU, and does little for a run this short.
no_dropout = dict(attn_drop=0.0, proj_drop=0.0)
layer = dict(self_attn_cfg=no_dropout, cross_attn_cfg=no_dropout, ffn_cfg=dict(ffn_drop=0.0))
model = dict(
    type="mmhri.CachedTrunkSSRT",
    decoder=dict(layer_cfg=layer),
    query_refiner=dict(num_layers=2, layer_cfg=layer),
    # On so few pictures the sampler is right far more often in training than afterwards. These two
    # bring it down toward its later rate, so that the decoder learns how far to trust it.
    support_generator=dict(noise=1.0, candidates=dict(dropout=0.25)),
)
