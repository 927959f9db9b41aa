# Trains on trainval. V-COCO has no other split to watch than test: report the last epoch's score.
_base_ = "hoi_150e.py"

runner_type = "mmhri.HOIRunner"
total_batch_size = 16  # the paper's, on any number of GPUs

root = _base_.data_root + "/v-coco/"
vcoco = dict(type="VCOCODataset", data_root=root, data_prefix=dict(img_path="images"))
test_file = "data/vcoco/vcoco_test.json"
train_dataloader = dict(dataset=dict(vcoco, ann_file="data/vcoco/vcoco_trainval.json"))
val_dataloader = dict(dataset=dict(vcoco, ann_file=test_file))
test_dataloader = val_dataloader
val_evaluator = [dict(type="VCOCOMetric", ann_file=root + test_file), dict(type="OASamplerMetric")]
test_evaluator = val_evaluator
