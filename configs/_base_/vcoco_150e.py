# Trains on trainval, and scores the test split once, after the last epoch.
_base_ = "hoi_150e.py"

root = _base_.data_root + "/v-coco/"
vcoco = dict(type="VCOCODataset", data_root=root, data_prefix=dict(img_path="images"))
test_file = "data/vcoco/vcoco_test.json"
train_dataloader = dict(dataset=dict(vcoco, ann_file="data/vcoco/vcoco_trainval.json"))
val_dataloader = dict(dataset=dict(vcoco, ann_file=test_file))
test_dataloader = val_dataloader
val_evaluator = [dict(type="VCOCOMetric", ann_file=root + test_file), dict(type="OASamplerMetric")]
test_evaluator = val_evaluator
