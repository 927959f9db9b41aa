_base_ = "pairs_tensorrt.py"

precision = "int8"
