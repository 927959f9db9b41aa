# For the default interaction model. One square graph sees the whole picture, then its main people.
_base_ = "ssrt_onnxruntime.py"

onnx_config = dict(input_shape=(544, 544))
close_views = True
