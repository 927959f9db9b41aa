# The shipped hand stage's second run, on crops that are placed worse and pictures that are poorer.
# Set load_from to the last checkpoint of handnet_mobile-80px_1xb128-4k.py.
_base_ = "handnet_mobile-80px_1xb128-4k.py"

view, lighting, video_loss = _base_.pipeline
pipeline = [
    dict(view, fill=(0.28, 1.0), shift=0.13, close=0.4, degrees=12, spin=0.12),
    dict(lighting, grey=0.08),
    dict(video_loss, resolutions=(24, 32, 40, 56, None, None, None), motion=0.15),
]
train_dataloader = val_dataloader = test_dataloader = dict(dataset=dict(pipeline=pipeline))
model = dict(pretrained=False, dropout=0.1)
train_cfg = dict(max_iters=6400, val_interval=6400)
default_hooks = dict(checkpoint=dict(interval=500))
