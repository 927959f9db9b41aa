_base_ = "_base_/bundle.py"

codebase_config = dict(task="GestureRecognition")
onnx_config = dict(input_names=["skeletons"], output_names=["scores"])
