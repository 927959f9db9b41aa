# The default recogniser's first stage: generated motion and Kinect skeletons. It meets no video, so
# it serves every pose model, and every fold of a cross-validation.
_base_ = "aganet_causal_1xb48_default.py"

# Generated streams are long enough for longer windows, which spend less on their context.
pipeline = [dict(_base_.window, length=180), *_base_.clean.pipeline[1:]]
train_dataloader = dict(
    dataset=dict(
        datasets=[dict(source[1], pipeline=pipeline) for source in _base_.sources[:5]],
        counts=[5000, 700, 300, 150, 100],
    ),
)
train_cfg = dict(max_iters=1500, val_interval=1500)
