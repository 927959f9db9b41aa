_base_ = "_base_/onnxruntime.py"

codebase_config = dict(task="GestureRecognition")
onnx_config = dict(input_names=["skeletons"], output_names=["scores"])
