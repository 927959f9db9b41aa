_base_ = "papnet_openvino.py"

precision = "float16"
