_base_ = "ssrt_openvino.py"

precision = "int8"
