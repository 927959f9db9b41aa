_base_ = "pairs_openvino.py"

precision = "int8"
