# SSRT to the letter of the paper. The README beside this file says why the default differs.
_base_ = "ssrt_r50_8xb2-150e_vcoco.py"

model = dict(
    decoder_self_attention=False,
    query_refiner=dict(num_layers=6, residual=False, paths=("position", "content")),
    bbox_head=dict(loss=dict(verb_loss=dict(type="mmhri.VerbBCELoss"))),
)
optim_wrapper = dict(
    optimizer=dict(lr=1e-3), paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.01)))
)
