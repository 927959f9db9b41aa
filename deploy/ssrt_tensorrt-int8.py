_base_ = "ssrt_tensorrt.py"

precision = "int8"
