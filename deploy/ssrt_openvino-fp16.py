_base_ = "ssrt_openvino.py"

precision = "float16"
