_base_ = "pairs_openvino.py"

precision = "float16"
