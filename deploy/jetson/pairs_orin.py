_base_ = "../pairs_tensorrt-fp16.py"

onnx_config = dict(input_shape=(800, 608))
