_base_ = "_base_/bundle.py"

codebase_config = dict(task="InteractorPose")
onnx_config = dict(input_names=["scene", "crop"], output_names=["attention", "keypoints"])
