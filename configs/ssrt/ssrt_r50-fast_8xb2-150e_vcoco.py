# Adds mixed precision and torch.compile to the fast paths that are always on.
_base_ = "ssrt_r50_8xb2-150e_vcoco.py"

more = [dict(type="mmhri.Float32Parts"), dict(type="mmhri.Compiled", dynamic=True)]
model = dict(fast=[*_base_.model.fast, *more])
optim_wrapper = dict(type="BFloat16OptimWrapper", optimizer=dict(fused=True))
val_cfg = dict(fp16=True)
test_cfg = dict(fp16=True)
