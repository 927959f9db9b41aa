_base_ = "qpic_r50_8xb2-150e_vcoco.py"

model = dict(pretrained="facebook/detr-resnet-101", backbone=dict(depth=101))
