_base_ = "../ssrt_tensorrt-fp16.py"

onnx_config = dict(input_shape=(1088, 800))
