_base_ = "ssrt_tensorrt.py"

precision = "float16"
