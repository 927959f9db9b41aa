# Table V: the same, from MediaPipe's joints.
_base_ = "iri-papnet.py"

train = dict(data_root=_base_.data_root + "/iri_keypoints/train/skeletons")
train_dataloader = dict(dataset=train)
val_dataloader = dict(dataset=train)
test_dataloader = dict(dataset=dict(data_root=_base_.data_root + "/iri_keypoints/val/skeletons"))
