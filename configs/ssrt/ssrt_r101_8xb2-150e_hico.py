_base_ = "ssrt_r50_8xb2-150e_hico.py"

model = dict(pretrained="facebook/detr-resnet-101", backbone=dict(depth=101))
